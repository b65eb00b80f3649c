package inspan;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** The files on this side of a call. */
final class LocalFiles {
  private static final long LEAST_MAPPED = 1 << 20;
  private static final long MOST_MAPPED = 1 << 30;

  private LocalFiles() {}

  static ByteBuffer[] read(Path file) {
    if (Files.isDirectory(file)) {
      throw new InspanException(
          "invalid_argument", "'" + file + "' must be a file: a server opens no folder");
    }
    try {
      long size = Files.size(file);
      if (size < LEAST_MAPPED) {
        return new ByteBuffer[] {ByteBuffer.wrap(Files.readAllBytes(file))};
      }
      List<ByteBuffer> pieces = new ArrayList<>();
      try (FileChannel channel = FileChannel.open(file)) {
        for (long at = 0; at < size; at += MOST_MAPPED) {
          pieces.add(
              channel.map(FileChannel.MapMode.READ_ONLY, at, Math.min(MOST_MAPPED, size - at)));
        }
      }
      return pieces.toArray(ByteBuffer[]::new);
    } catch (NoSuchFileException missing) {
      throw new InspanException("not_found", "'" + file + "': no such file", missing);
    } catch (IOException failure) {
      throw failed("read", file, failure);
    }
  }

  /** As index walks it. What cannot be read goes as an empty file, and is listed as skipped. */
  static List<Data> membersOf(Path folder) {
    List<Data> members = new ArrayList<>();
    for (Path entry : entriesOf(folder)) {
      if (entry.getFileName().toString().startsWith(".")) {
        continue;
      }
      if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS) && Files.isReadable(entry)) {
        members.addAll(membersOf(entry));
      } else {
        boolean isReadable = Files.isRegularFile(entry) && Files.isReadable(entry);
        members.add(isReadable ? Data.file(entry) : Data.bytes(entry.toString(), new byte[0]));
      }
    }
    return members;
  }

  private static List<Path> entriesOf(Path folder) {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    } catch (IOException failure) {
      throw failed("read", folder, failure);
    }
  }

  /** Before the call, so that a typing slip costs no run. */
  static void requireWritable(Path target, boolean isFolder) {
    Path parent = target.toAbsolutePath().getParent();
    String fault = null;
    if (parent == null || !Files.isDirectory(parent) || !Files.isWritable(parent)) {
      fault = "its folder is missing or read-only";
    } else if (!isFolder && Files.isDirectory(target)) {
      fault = "it is a folder";
    } else if (isFolder
        && Files.exists(target)
        && !(Files.isDirectory(target) && entriesOf(target).isEmpty())) {
      fault = "it must be a new or empty folder";
    }
    if (fault != null) {
      throw new InspanException("invalid_argument", "cannot write '" + target + "': " + fault);
    }
  }

  static void makeFolder(Path folder) {
    try {
      Files.createDirectories(folder);
    } catch (IOException failure) {
      throw failed("make", folder, failure);
    }
  }

  /** Whole or not at all. */
  static void write(Path target, ByteBuffer contents) {
    Path staged = target;
    try {
      // Through a link, not over it.
      Path file = Files.exists(target) ? target.toRealPath() : target;
      staged = file.resolveSibling(".inspan-" + UUID.randomUUID());
      try (FileChannel channel = FileChannel.open(staged, CREATE_NEW, WRITE)) {
        inheritAccess(staged, file);
        for (ByteBuffer rest = contents.slice(); rest.hasRemaining(); ) {
          channel.write(rest);
        }
        channel.force(false);
      }
      Files.move(staged, file, ATOMIC_MOVE);
    } catch (IOException failure) {
      if (!staged.equals(target)) {
        remove(staged);
      }
      throw failed("write", target, failure);
    }
  }

  /** What was granted to a group that cannot be kept is not passed to another. */
  private static void inheritAccess(Path fresh, Path old) throws IOException {
    PosixFileAttributeView view = Files.getFileAttributeView(fresh, PosixFileAttributeView.class);
    if (view == null || !Files.exists(old)) {
      return;
    }
    PosixFileAttributes before = Files.readAttributes(old, PosixFileAttributes.class);
    Set<PosixFilePermission> mode = new HashSet<>(before.permissions());
    try {
      view.setGroup(before.group());
    } catch (IOException notOurs) {
      mode.removeAll(PosixFilePermissions.fromString("---rwx---"));
    }
    view.setPermissions(mode);
  }

  /** With all that it holds, as far as that can be done. */
  static void remove(Path path) {
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      entriesOf(path).forEach(LocalFiles::remove);
    }
    path.toFile().delete();
  }

  private static InspanException failed(String verb, Path path, IOException cause) {
    return new InspanException("io_failure", "cannot " + verb + " '" + path + "': " + cause, cause);
  }
}
