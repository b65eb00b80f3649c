package inspan;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;

/**
 * An array of numbers in row-major order, of less than 2 GiB. The methods {@code of} copy their
 * values; without a shape, they give one axis.
 */
public final class NdArray implements Data {
  /** The types of elements. */
  public enum Type {
    BOOL("|b1"),
    UINT8("|u1"),
    INT32("<i4"),
    INT64("<i8"),
    FLOAT32("<f4"),
    FLOAT64("<f8"),
    INT8("|i1"),
    INT16("<i2"),
    UINT16("<u2"),
    UINT32("<u4"),
    UINT64("<u8"),
    FLOAT16("<f2"),
    /** Pairs of a real and an imaginary part, which only {@link NdArray#bytes} gives. */
    COMPLEX64("<c8"),
    COMPLEX128("<c16");

    final String npyName;

    Type(String npyName) {
      this.npyName = npyName;
    }

    public int bytes() {
      return Integer.parseInt(npyName, 2, npyName.length(), 10);
    }
  }

  private final Type type;
  private final int[] shape;
  private final ByteBuffer bytes;

  private NdArray(Type type, ByteBuffer bytes, int[] shape) {
    this.type = type;
    this.shape = shape.clone();
    this.bytes = bytes.slice().order(ByteOrder.LITTLE_ENDIAN);
    double needed = type.bytes();
    for (int side : shape) {
      needed *= side < 0 ? Double.NaN : side;
    }
    if (needed != bytes.remaining()) {
      throw new InspanException(
          "invalid_argument",
          "the shape "
              + Arrays.toString(shape)
              + " does not fit "
              + bytes.remaining()
              + " bytes of "
              + type);
    }
  }

  /** Shares the buffer's remaining bytes, which are little-endian. No shape is a single value. */
  public static NdArray wrap(Type type, ByteBuffer bytes, int... shape) {
    return new NdArray(type, bytes, shape);
  }

  /** The bytes count as unsigned, as pixels do. */
  public static NdArray of(byte[] values, int... shape) {
    NdArray array = blank(Type.UINT8, values.length, shape);
    array.bytes.duplicate().put(values);
    return array;
  }

  public static NdArray of(int[] values, int... shape) {
    NdArray array = blank(Type.INT32, values.length, shape);
    array.bytes.asIntBuffer().put(values);
    return array;
  }

  public static NdArray of(long[] values, int... shape) {
    NdArray array = blank(Type.INT64, values.length, shape);
    array.bytes.asLongBuffer().put(values);
    return array;
  }

  public static NdArray of(float[] values, int... shape) {
    NdArray array = blank(Type.FLOAT32, values.length, shape);
    array.bytes.asFloatBuffer().put(values);
    return array;
  }

  public static NdArray of(double[] values, int... shape) {
    NdArray array = blank(Type.FLOAT64, values.length, shape);
    array.bytes.asDoubleBuffer().put(values);
    return array;
  }

  private static NdArray blank(Type type, int count, int[] shape) {
    if (count > (Integer.MAX_VALUE - 64) / type.bytes()) {
      throw new InspanException("too_large", "an array must have less than 2 GiB");
    }
    return new NdArray(
        type,
        ByteBuffer.allocate(count * type.bytes()),
        shape.length > 0 ? shape : new int[] {count});
  }

  public Type type() {
    return type;
  }

  public int[] shape() {
    return shape.clone();
  }

  public int size() {
    return bytes.remaining() / type.bytes();
  }

  /** A view of the elements that cannot change them. */
  public ByteBuffer bytes() {
    return bytes.asReadOnlyBuffer().order(ByteOrder.LITTLE_ENDIAN);
  }

  /** One element, given its place along each axis. */
  public double get(int... place) {
    if (place.length != shape.length) {
      throw new IndexOutOfBoundsException(this + " needs " + shape.length + " indices");
    }
    int at = 0;
    for (int axis = 0; axis < shape.length; axis++) {
      at = at * shape[axis] + Objects.checkIndex(place[axis], shape[axis]);
    }
    return element(at);
  }

  /** This and the methods like it convert as Java's casts do. */
  public double[] toDoubles() {
    double[] values = new double[size()];
    Arrays.setAll(values, this::element);
    return values;
  }

  public float[] toFloats() {
    float[] values = new float[size()];
    if (type == Type.FLOAT32) {
      bytes.asFloatBuffer().get(values);
      return values;
    }
    for (int at = 0; at < values.length; at++) {
      values[at] = (float) element(at);
    }
    return values;
  }

  public long[] toLongs() {
    long[] values = new long[size()];
    Arrays.setAll(values, at -> hasLongs() ? bytes.getLong(8 * at) : (long) element(at));
    return values;
  }

  public int[] toInts() {
    int[] values = new int[size()];
    if (type == Type.UINT32) {
      bytes.asIntBuffer().get(values);
      return values;
    }
    Arrays.setAll(values, at -> hasLongs() ? (int) bytes.getLong(8 * at) : (int) element(at));
    return values;
  }

  private boolean hasLongs() {
    return type == Type.INT64 || type == Type.UINT64;
  }

  private double element(int at) {
    return switch (type) {
      case BOOL, UINT8 -> Byte.toUnsignedInt(bytes.get(at));
      case INT32 -> bytes.getInt(4 * at);
      case INT64 -> (double) bytes.getLong(8 * at);
      case FLOAT32 -> bytes.getFloat(4 * at);
      case FLOAT64 -> bytes.getDouble(8 * at);
      case INT8 -> bytes.get(at);
      case INT16 -> bytes.getShort(2 * at);
      case UINT16 -> bytes.getChar(2 * at);
      case UINT32 -> Integer.toUnsignedLong(bytes.getInt(4 * at));
      case UINT64 -> Double.parseDouble(Long.toUnsignedString(bytes.getLong(8 * at)));
      case FLOAT16 -> fromHalf(bytes.getShort(2 * at));
      case COMPLEX64, COMPLEX128 ->
          throw new InspanException(
              "invalid_argument", "the numbers are complex: take real(a) or imag(a), or bytes()");
    };
  }

  /** Java has Float.float16ToFloat only from version 20. */
  private static float fromHalf(short half) {
    int moved = (half & 0x8000) << 16 | (half & 0x7fff) << 13;
    return (half & 0x7c00) == 0x7c00
        ? Float.intBitsToFloat(moved | 0x7f800000)
        : Float.intBitsToFloat(moved) * 0x1p112f;
  }

  /** Compares types, shapes and bits. */
  @Override
  public boolean equals(Object other) {
    return other instanceof NdArray that
        && type == that.type
        && Arrays.equals(shape, that.shape)
        && bytes.equals(that.bytes);
  }

  @Override
  public int hashCode() {
    return Objects.hash(type, Arrays.hashCode(shape), bytes);
  }

  @Override
  public String toString() {
    return type + Arrays.toString(shape);
  }
}
