// A C++ caller with an allocator of its own, which catches the library's errors and frees the library's strings.
#include <cstdio>
#include <cstdlib>
#include <new>

#include "plateau/plateau.h"

#ifdef OWN_ALLOCATOR
// Blocks start past malloc's, so freeing one through the wrong allocator aborts.
constexpr size_t kOffset = 32;
void* operator new(size_t size) { return static_cast<char*>(std::malloc(kOffset + size)) + kOffset; }
void* operator new(size_t size, const std::nothrow_t&) noexcept { return operator new(size); }
void operator delete(void* block) noexcept { std::free(block ? static_cast<char*>(block) - kOffset : nullptr); }
void operator delete(void* block, size_t) noexcept { operator delete(block); }
#endif

namespace {

template <class Action>
bool Fails(const Action& action) {
  try {
    const std::string unwound(100, 'x');
    action();
  } catch (const std::exception& error) {
    return dynamic_cast<const plateau::Error*>(&error) != nullptr && std::uncaught_exceptions() == 0;
  }
  return false;
}

}  // namespace

int main() {
  using plateau::Tensor;
  const plateau::Session session("tests/clients/shared_libraries");
  Tensor text = Tensor::Of<std::string>({}, {"kettle@shop"});
  const bool errors_arrive = Fails([] { plateau::Session("absent"); }) && Fails([&] { text.string(1); }) &&
                             Fails([&] { text.set_string(1, ""); }) && Fails([&] { text.values<float>(); }) &&
                             Fails([] { Tensor::Of<float>({2}, {1}); }) && Fails([&] { session.Call("absent", {}); });
  const std::string result(session.Run({{"text", text}}, {"replaced"})[0].string(0));
  std::printf("%s %d %zu\n", result.c_str(), errors_arrive, plateau::ReadMemoryReport().models.size());
}
