#include "tests/server/own_network.h"

#include <arpa/inet.h>
#include <gtest/gtest.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstring>

#include "base/environment.h"
#include "base/error.h"
#include "cli/runtime/child_process.h"

namespace plateau::core {
namespace {

namespace fs = std::filesystem;

constexpr char kParentVariable[] = "PLATEAU_TEST_PARENT_NETWORK";
constexpr int kPatienceSeconds = 900;

bool Succeeds(const std::vector<std::string>& command) {
  ChildProcess child(command);
  return child.HasEnded(kPatienceSeconds) && child.exit_status() == 0;
}

bool AddAddresses() {
  const int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  ifreq loopback{}, alias{};
  std::strcpy(loopback.ifr_name, "lo");
  loopback.ifr_flags = IFF_UP;
  std::strcpy(alias.ifr_name, "lo:1");
  const sockaddr_in address{.sin_family = AF_INET, .sin_addr = {inet_addr(kOuterAddress)}};
  std::memcpy(&alias.ifr_addr, &address, sizeof(address));
  const bool ok = ioctl(control, SIOCSIFFLAGS, &loopback) == 0 && ioctl(control, SIOCSIFADDR, &alias) == 0;
  close(control);
  return ok;
}

}  // namespace

// A new process, since gRPC's threads would stay in the old namespace.
void InOwnNetwork(const fs::path& checkout, Callback<void()> body) {
  const std::string network = fs::read_symlink("/proc/self/ns/net");
  if (const std::string_view parent = Environment(kParentVariable); !parent.empty()) {
    ASSERT_TRUE(parent.starts_with("net:[") && parent != network) << "this is not a network of the test's own";
    ASSERT_TRUE(AddAddresses());
    return body();
  }
  if (!Succeeds({"env", "unshare", "-rn", "true"})) GTEST_SKIP() << "`unshare -rn` gives no network namespace here";
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  EXPECT_TRUE(
      Succeeds({"env", "-C", checkout, "-u", "GTEST_TOTAL_SHARDS", "-u", "GTEST_SHARD_INDEX",
                fmt::format("{}={}", kParentVariable, network), "unshare", "-rn", fs::read_symlink("/proc/self/exe"),
                "--gtest_brief=1", fmt::format("--gtest_filter={}.{}", test.test_suite_name(), test.name())}));
}

bool HasIpv6Loopback() {
  const int probe = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in6 address{.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
  const bool ok = bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
  close(probe);
  return ok;
}

}  // namespace plateau::core
