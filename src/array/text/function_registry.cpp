#include "array/text/function_registry.h"

#include <algorithm>
#include <array>

#include "array/language/build.h"
#include "core/text.h"

namespace inspan::lazy {
namespace {

using Call = const Function::Call&;

struct Entry {
  std::string_view signature;
  std::string_view help;
  Argument (*body)(Call);
};

template <Expr (*kFunction)(const Expr&)>
Argument of_one(Call c) {
  return kFunction(c[0]);
}

template <Expr (*kFunction)(const Expr&, const Expr&)>
Argument of_two(Call c) {
  return kFunction(c[0], c[1]);
}

template <Expr (*kFunction)(const Expr&, const Expr&, const Expr&)>
Argument of_three(Call c) {
  return kFunction(c[0], c[1], c[2]);
}

template <Expr (*kFunction)(const Expr&, const Axes&, bool)>
Argument reduction(Call c) {
  return kFunction(c[0], c[1].axes(), c[2].flag());
}

template <Expr (*kFunction)(const Expr&, Axis)>
Argument along_axis(Call c) {
  return kFunction(c[0], c[1].axis());
}

/// For a function whose last parameter is a type for its first and for its result.
template <Argument (*kBody)(Call)>
Argument in_type(Call c) {
  const ArgumentReader type = c[c.arguments.size() - 1];
  if (type.is_none()) return kBody(c);
  std::vector<Argument> cast(c.arguments.begin(), c.arguments.end());
  cast[0] = c[0].array().astype(type.dtype());
  return std::get<Expr>(kBody({c.function, cast}).held).astype(type.dtype());
}

Combine combine(const ArgumentReader& how) {
  return how.choice<Combine>({"set", "add", "multiply", "min", "max"});
}

Random generator(Call c) {
  return Random(static_cast<std::uint64_t>(c[3].integer()), c[5].count());
}

/// `imag` of None is 0.
template <Expr (*kFunction)(const Expr&, const Expr&, std::int64_t)>
Argument fourier(Call c) {
  return kFunction(c[0], c[1].optional_array().value_or(false), c[2].integer());
}

template <Expr (*kFunction)(const Expr&, Length, std::int64_t, Norm)>
Argument complex_fourier(Call c) {
  return kFunction(c[0], c[1].is_none() ? Length() : c[1].count(), c[2].integer(),
                   c[3].choice<Norm>({"backward", "ortho", "forward"}));
}

// A signature that ends in * gives several arrays, and one in & a view.
// clang-format off
#define INSPAN_RETURN(...) [](Call c) -> Argument { return __VA_ARGS__; }
#define INSPAN_UNARY(name) {#name "(x)", "", of_one<name>},
#define INSPAN_BINARY(name) {#name "(x, y)", "", of_two<name>},
constexpr Entry kEntries[] = {
    INSPAN_UNARY_FUNCTIONS(INSPAN_UNARY)
    INSPAN_BINARY_FUNCTIONS(INSPAN_BINARY)
    {"absolute(x)", "", of_one<abs>}, {"fabs(x)", "", INSPAN_RETURN(abs(c[0].array().astype(float_type(c[0].array().dtype()))))},
    {"asin(x)", "", of_one<arcsin>}, {"acos(x)", "", of_one<arccos>}, {"atan(x)", "", of_one<arctan>},
    {"asinh(x)", "", of_one<arcsinh>}, {"acosh(x)", "", of_one<arccosh>}, {"atanh(x)", "", of_one<arctanh>},
    {"atan2(x, y)", "", of_two<arctan2>}, {"pow(x, y)", "", of_two<power>},
    {"conjugate(x)", "", of_one<conj>}, {"mod(x, y)", "", of_two<remainder>}, {"true_divide(x, y)", "", of_two<divide>},

    {"make_complex(real, imag)", "Complex numbers of these parts", of_two<make_complex>},
    {"where(condition, x, y)", "x where the condition holds, else y", of_three<where>},
    {"clip(a, a_min=None, a_max=None)", "Holds the values within bounds",
     [](Call c) -> Argument {
       if (c[1].is_none()) return c[2].is_none() ? c[0].array() : minimum(c[0], c[2]);
       return c[2].is_none() ? maximum(c[0], c[1]) : clip(c[0], c[1], c[2]);
     }},
    {"round(a, decimals=0)", "Halves go to the even neighbour", INSPAN_RETURN(round(c[0], c[1].integer()))},
    {"fma(x, y, z)", "x * y + z, rounded once", of_three<fma>},
    {"mix(x, y, share)", "x + (y - x) * share", of_three<mix>},
    {"smoothstep(low, high, x)", "Rises smoothly from 0 at low to 1 at high", of_three<smoothstep>},
    {"modf(x)*", "The fraction and the whole part", INSPAN_RETURN(modf(c[0]))},
    {"frexp(x)*", "The mantissa and the exponent", INSPAN_RETURN(frexp(c[0]))},
    {"astype(a, dtype)", "Casts", INSPAN_RETURN(c[0].array().astype(c[1].dtype()))},

    {"zeros(shape, dtype='float64')", "An array of 0", INSPAN_RETURN(zeros(c[0].shape(), c[1].dtype()))},
    {"ones(shape, dtype='float64')", "An array of 1", INSPAN_RETURN(ones(c[0].shape(), c[1].dtype()))},
    {"full(shape, fill_value, dtype=None)", "An array of one value",
     INSPAN_RETURN(full(c[0].shape(), c[1], c[2].dtype_or(c[1].array().dtype())))},
    {"zeros_like(a, dtype=None)", "Zeros in the shape of a",
     INSPAN_RETURN(zeros(c[0].array().shape(), c[1].dtype_or(c[0].array().dtype())))},
    {"ones_like(a, dtype=None)", "Ones in the shape of a",
     INSPAN_RETURN(ones(c[0].array().shape(), c[1].dtype_or(c[0].array().dtype())))},
    {"eye(n, dtype='float64')", "The identity matrix", INSPAN_RETURN(eye(c[0].count(), c[1].dtype()))},
    {"arange(start, stop=None, step=1, dtype=None)", "Evenly stepped numbers, up to but not including stop",
     [](Call c) -> Argument {
       const Expr numbers = c[1].is_none() ? arange(0, c[0], c[2]) : arange(c[0], c[1], c[2]);
       return numbers.astype(c[3].dtype_or(numbers.dtype()));
     }},
    {"linspace(start, stop, num=50, endpoint=True, dtype='float64')", "So many evenly spaced numbers",
     [](Call c) -> Argument {
       const Expr numbers = linspace(c[0].real(), c[1].real(), c[2].count(), c[3].flag());
       return (has_fractions(c[4].dtype()) ? numbers : floor(numbers)).astype(c[4].dtype());
     }},
    {"uniform(low, high, size, seed, dtype='float64', stream=0)", "Random floats; one seed has many streams",
     INSPAN_RETURN(generator(c).uniform(c[0], c[1], c[2].shape(), c[4].dtype()))},
    {"normal(loc, scale, size, seed, dtype='float64', stream=0)", "Normally distributed random floats",
     INSPAN_RETURN(generator(c).normal(c[0], c[1], c[2].shape(), c[4].dtype()))},
    {"integers(low, high, size, seed, dtype='int64', stream=0)", "Random integers, up to but not including high",
     INSPAN_RETURN(generator(c).integers(c[0].integer(), c[1].integer(), c[2].shape(), c[4].dtype()))},

    {"reshape(a, shape)&", "One extent may be -1", INSPAN_RETURN(c[0].array().reshape(c[1].integers()))},
    {"ravel(a)&", "Flattens", of_one<ravel>},
    {"transpose(a, axes=None)&", "Reorders the axes, by default in reverse",
     INSPAN_RETURN(c[1].is_none() ? transpose(c[0]) : transpose(c[0], c[1].integers()))},
    {"swapaxes(a, axis1, axis2)&", "Exchanges two axes", INSPAN_RETURN(swapaxes(c[0], c[1].integer(), c[2].integer()))},
    {"moveaxis(a, source, destination)&", "Moves one axis", INSPAN_RETURN(moveaxis(c[0], c[1].integer(), c[2].integer()))},
    {"broadcast_to(a, shape)&", "Repeats without copying", INSPAN_RETURN(broadcast_to(c[0], c[1].shape()))},
    {"expand_dims(a, axis)&", "Adds an axis of one element", INSPAN_RETURN(expand_dims(c[0], c[1].integer()))},
    {"squeeze(a, axis=None)&", "Drops axes of one element", INSPAN_RETURN(squeeze(c[0], c[1].axes()))},
    {"flip(a, axis=None)&", "Reverses along the axes", INSPAN_RETURN(flip(c[0], c[1].axes()))},
    {"shift(a, amount, axis=-1, edge='clamp', fill=0)",
     "result[i] = a[i - amount]; beyond the ends lies the nearest element (clamp), the other end (wrap) or fill (constant)",
     INSPAN_RETURN(shift(c[0], c[1].integer(), c[2].integer(), c[3].choice<Edge>({"clamp", "wrap", "constant"}), c[4]))},
    {"roll(a, shift, axis=None)", "A shift that wraps", INSPAN_RETURN(roll(c[0], c[1].integer(), c[2].axis()))},
    {"diff(a, n=1, axis=-1)", "Differences of neighbours, n times over",
     [](Call c) -> Argument {
       Expr rest = c[0];
       for (std::size_t left = c[1].count(); left > 0 && rest.size() > 0; --left) rest = diff(rest, c[2].integer());
       return rest;
     }},
    {"concatenate(arrays, axis=0)", "Joins along an axis", INSPAN_RETURN(concatenate(c[0].arrays(), c[1].integer()))},
    {"stack(arrays, axis=0)", "Joins along a new axis", INSPAN_RETURN(stack(c[0].arrays(), c[1].integer()))},

    {"sum(a, axis=None, keepdims=False, dtype=None)", "The sum", in_type<reduction<sum>>},
    {"prod(a, axis=None, keepdims=False, dtype=None)", "The product", in_type<reduction<prod>>},
    {"min(a, axis=None, keepdims=False)", "The lowest, or NaN if there is one", reduction<min>},
    {"max(a, axis=None, keepdims=False)", "The highest, or NaN if there is one", reduction<max>},
    {"mean(a, axis=None, keepdims=False, dtype=None)", "The mean", in_type<reduction<mean>>},
    {"any(a, axis=None, keepdims=False)", "Whether any is not 0", reduction<any>},
    {"all(a, axis=None, keepdims=False)", "Whether none is 0", reduction<all>},
    {"count_nonzero(a, axis=None, keepdims=False)", "How many are not 0", reduction<count_nonzero>},
    {"var(a, axis=None, keepdims=False, ddof=0)", "The variance", INSPAN_RETURN(var(c[0], c[1].axes(), c[2].flag(), c[3].real()))},
    {"std(a, axis=None, keepdims=False, ddof=0)", "The standard deviation", INSPAN_RETURN(stddev(c[0], c[1].axes(), c[2].flag(), c[3].real()))},
    {"argmin(a, axis=None, keepdims=False)", "Where the first lowest is", INSPAN_RETURN(argmin(c[0], c[1].axis(), c[2].flag()))},
    {"argmax(a, axis=None, keepdims=False)", "Where the first highest is", INSPAN_RETURN(argmax(c[0], c[1].axis(), c[2].flag()))},
    {"cumsum(a, axis=None, dtype=None)", "Running sums", in_type<along_axis<cumsum>>},
    {"cumprod(a, axis=None, dtype=None)", "Running products", in_type<along_axis<cumprod>>},
    {"cummin(a, axis=None)", "Running minima", along_axis<cummin>},
    {"cummax(a, axis=None)", "Running maxima", along_axis<cummax>},

    {"getitem(a, indices)", "a[indices], for a tuple", INSPAN_RETURN(c[0].array().at(c[1].indices()))},
    {"compress(condition, a, axis=None)", "Filters by a mask", INSPAN_RETURN(compress(c[0], c[1], c[2].axis()))},
    {"flatnonzero(a)", "The flat indices of what is not 0", of_one<flatnonzero>},
    {"nonzero(a)*", "The same, along each axis",
     [](Call c) -> Argument {
       const std::vector<Expr> coordinates = nonzero(c[0]);
       return Argument::Tuple(coordinates.begin(), coordinates.end());
     }},
    {"take(a, indices, axis=None)", "Gathers", INSPAN_RETURN(take(c[0], c[1], c[2].axis()))},
    {"take_along_axis(a, indices, axis=-1)", "Gathers within each line, as argsort's result asks",
     INSPAN_RETURN(take_along_axis(c[0], c[1], c[2].integer()))},
    {"scatter(a, indices, values, how='set')",
     "A copy of a with each values[j] put into a[indices[j]] in turn, by set, add, multiply, min or max",
     INSPAN_RETURN(scatter(c[0], c[1], c[2], combine(c[3])))},

    {"sort(a, axis=-1, kind=None)", "Rising, with NaN last. Every kind is the same", along_axis<sort>},
    {"argsort(a, axis=-1, kind=None)", "The indices that would sort; equal elements keep their order", along_axis<argsort>},
    {"order_statistics(a, ranks, axis=-1)", "What sorting would put at these places, for less work",
     INSPAN_RETURN(order_statistics(c[0], c[1].integers(), c[2].integer()))},
    {"searchsorted(a, v, side='left')", "Where each of v would go in the sorted a",
     INSPAN_RETURN(searchsorted(c[0], c[1], c[2].choice<Side>({"left", "right"})))},
    {"unique(a)", "The distinct values, rising", of_one<unique>},
    {"bincount(a, weights=None, minlength=0)", "How often each integer occurs",
     INSPAN_RETURN(bincount(c[0], c[1].optional_array(), c[2].count()))},
    {"histogram(a, bins=10, range=None, weights=None)*", "The counts and the edges",
     INSPAN_RETURN(histogram(c[0], c[1], c[2].range(), c[3].optional_array()))},
    {"reduce_by_key(keys, values, how='add')*",
     "The distinct keys, rising, and the values or rows of each, combined as scatter does",
     INSPAN_RETURN(reduce_by_key(c[0], c[1], combine(c[2])))},

    {"matmul(a, b)", "The matrix product, a @ b", of_two<matmul>},
    {"dot(a, b)", "The same, for up to two axes in b", of_two<dot>},
    {"solve(a, b)", "x such that a @ x = b", of_two<solve>},
    {"inv(a)", "The inverse matrix", of_one<inv>},
    {"det(a)", "The determinant", of_one<det>},
    {"slogdet(a)*", "Its sign, and the logarithm of its size", INSPAN_RETURN(slogdet(c[0]))},
    {"cholesky(a)", "The lower factor, from the lower triangle", of_one<cholesky>},
    {"qr(a, mode='reduced')*", "Q and R; Q is square if the mode is complete",
     INSPAN_RETURN(qr(c[0], c[1].choice<bool>({"reduced", "complete"})))},
    {"svd(a, full_matrices=True)*", "U, the falling singular values, and V's conjugate transpose",
     [](Call c) -> Argument {
       const auto [left, values, right] = svd(c[0], c[1].flag());
       return Argument::Tuple{left, values, right};
     }},
    {"svdvals(a)", "Only the singular values", of_one<svdvals>},
    {"eigh(a)*", "A Hermitian matrix's rising eigenvalues, and its eigenvectors as columns", INSPAN_RETURN(eigh(c[0]))},
    {"eigvalsh(a)", "Only those values", of_one<eigvalsh>},
    {"eig(a)*", "The same for any square matrix, as complex numbers in no order", INSPAN_RETURN(eig(c[0]))},
    {"eigvals(a)", "Only those values", of_one<eigvals>},

    {"cfft(a, n=None, axis=-1, norm='backward')", "The Fourier transform, as NumPy's fft gives it", complex_fourier<cfft>},
    {"icfft(a, n=None, axis=-1, norm='backward')", "Its inverse", complex_fourier<icfft>},
    {"rfft(a, n=None, axis=-1, norm='backward')", "The first half of the transform of real numbers", complex_fourier<rfft>},
    {"irfft(a, n=None, axis=-1, norm='backward')", "Its inverse", complex_fourier<irfft>},
    {"fft(real, imag=None, axis=-1)", "The Fourier transform, with a last axis of real and imaginary part", fourier<fft>},
    {"ifft(real, imag=None, axis=-1)", "Its inverse, in the same form", fourier<ifft>},
};
// clang-format on

Function function_from(const Entry& entry) {
  const std::size_t open = entry.signature.find('(');
  Function function{entry.signature.substr(0, open),
                    {},
                    entry.help,
                    entry.body,
                    entry.signature.ends_with('*'),
                    entry.signature.ends_with('&') || entry.signature == "real(x)" ||
                        entry.signature == "imag(x)"};
  const std::size_t close = entry.signature.find(')');
  for (const std::string_view parameter :
       split(entry.signature.substr(open + 1, close - open - 1), ',')) {
    const std::size_t equals = std::min(parameter.find('='), parameter.size());
    function.parameters.push_back(
        {parameter.substr(0, equals), parameter.substr(std::min(equals + 1, parameter.size()))});
  }
  return function;
}

}  // namespace

const std::vector<Function>& function_registry() {
  static const std::vector<Function> all = [] {
    std::vector<Function> functions(std::size(kEntries));
    std::ranges::transform(kEntries, functions.begin(), function_from);
    return functions;
  }();
  return all;
}

}  // namespace inspan::lazy
