#include "core/files/files.h"

#include "core/files/disk_cache.h"
#include "core/files/staging.h"
#include "core/numbers.h"
#include "support/expect_error.h"
#include "support/scoped.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

TEST(StagedFile, LeavesTheTargetAloneUntilPublished) {
  const TemporaryFolder folder;
  folder.write("a", "old");
  {
    const StagedFile dropped(folder.path() / "a", "new");
  }
  EXPECT_EQ(try_read_file(folder.path() / "a"), "old");
  EXPECT_EQ(folder.entries(), 1);
}

TEST(StagedFile, KeepsLinksAndPermissions) {
  const TemporaryFolder folder;
  folder.write("real", "old");
  fs::permissions(folder.path() / "real", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", folder.path() / "link");
  StagedFile(folder.path() / "link", "new").publish();
  EXPECT_TRUE(fs::is_symlink(folder.path() / "link"));
  EXPECT_EQ(try_read_file(folder.path() / "real"), "new");
  EXPECT_EQ(fs::status(folder.path() / "real").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST(ReadFile, StopsAtItsLimitEvenWithoutASize) {
  EXPECT_TRUE(fails(ErrorCode::too_large, "1 MiB", [] { read_file("/dev/zero", kMebibyte); }));
  const TemporaryFolder folder;
  folder.write("full", std::string(kMebibyte, 'x'));
  EXPECT_EQ(read_file(folder.path() / "full", kMebibyte).size(), kMebibyte);
}

TEST(DiskCache, TakesAnyDamageForAbsence) {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path());
  ASSERT_TRUE(cache.store("key", "a binary"));
  EXPECT_EQ(cache.load("key"), "a binary");
  EXPECT_EQ(cache.load("other"), std::nullopt);

  const fs::path entry = fs::directory_iterator(folder.path())->path();
  const std::string whole = read_file(entry, kMebibyte);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ 1);
    for (const std::string& damaged : {flipped, whole.substr(0, at), whole + whole[at]}) {
      folder.write(entry.filename(), damaged);
      EXPECT_EQ(cache.load("key"), std::nullopt) << "byte " << at;
    }
  }
}

TEST(DiskCache, DropsWhatWasLongestUnusedAndNoStrangersFile) {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path(), 3500);
  const std::string value(1000, 'x');
  folder.write("notes.txt", std::string(5000, 'x'));
  for (const char* key : {"first", "second", "third"}) {
    ASSERT_TRUE(cache.store(key, value));
    for (const fs::directory_entry& file : fs::directory_iterator(folder.path()))
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  }
  ASSERT_EQ(cache.load("first"), value);
  ASSERT_TRUE(cache.store("fourth", value));
  EXPECT_EQ(cache.load("second"), std::nullopt);
  for (const char* key : {"first", "third", "fourth"}) EXPECT_EQ(cache.load(key), value) << key;
  EXPECT_TRUE(fs::exists(folder.path() / "notes.txt"));
}

TEST(DiskCache, DoesWithoutAFolderThatItCannotMake) {
  const DiskCache cache("/dev/null/cache");
  EXPECT_FALSE(cache.store("key", "value"));
  EXPECT_EQ(cache.load("key"), std::nullopt);
}

}  // namespace
}  // namespace inspan
