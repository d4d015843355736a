// Gives torch a "cuda" device without streams. It is loaded before torch, so that its symbols win.
#include <c10/core/impl/FakeGuardImpl.h>

// Otherwise the autograd engine asks for the streams of an accelerator that is not there.
namespace at::accelerator {
bool isAccelerator(c10::DeviceType) { return false; }
std::optional<c10::DeviceType> getAccelerator(bool) { return std::nullopt; }
}

extern "C" void register_device() {
  static c10::impl::FakeGuardImpl<c10::DeviceType::CUDA> guard;
  static c10::impl::DeviceGuardImplRegistrar registrar(c10::DeviceType::CUDA, &guard);
}
