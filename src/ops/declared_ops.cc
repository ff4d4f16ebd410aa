#include "ops/declared_ops.h"

#include <algorithm>
#include <vector>

namespace plateau::core {
namespace {

constexpr OpDef kOps[] = {
    {"Abort", "->; error_msg = '', exit_without_error = false"},
    {"Barrier",
     "-> handle: Ref(string); component_types, shapes = [], capacity = -1, container = '', shared_name = ''"},
    {"BarrierClose", "handle: Ref(string) ->; cancel_pending_enqueues = false"},
    {"BarrierIncompleteSize", "handle: Ref(string) -> size: int32"},
    {"BarrierInsertMany", "handle: Ref(string), keys: string, values: T ->; component_index"},
    {"BarrierReadySize", "handle: Ref(string) -> size: int32"},
    {"BarrierTakeMany",
     "handle: Ref(string), num_elements: int32 -> indices: int64, keys: string, values: component_types; "
     "allow_small_batch = false, wait_for_incomplete = false, timeout_ms = -1"},
    {"DebugIdentity", "input: T -> output: T; device_name = '', tensor_name = '', debug_urls = [], gated_grpc = false"},
    {"DebugIdentityV2",
     "input: T -> output: T; tfdbg_context_id = '', op_name = '', output_slot = -1, tensor_debug_mode = -1, debug_urls "
     "= [], circular_buffer_size = 1000, tfdbg_run_id = ''"},
    {"DebugIdentityV3",
     "input: T -> output: T; device_name = '', tensor_name = '', io_of_node = '', is_input = false, io_index = -1, "
     "debug_urls = [], gated_grpc = false"},
    {"FIFOQueue",
     "-> handle: Ref(string); component_types, shapes = [], capacity = -1, container = '', shared_name = ''"},
    {"FIFOQueueV2",
     "-> handle: resource; component_types, shapes = [], capacity = -1, container = '', shared_name = ''"},
    {"PaddingFIFOQueue",
     "-> handle: Ref(string); component_types, shapes = [], capacity = -1, container = '', shared_name = ''"},
    {"PaddingFIFOQueueV2",
     "-> handle: resource; component_types, shapes = [], capacity = -1, container = '', shared_name = ''"},
    {"PriorityQueue",
     "-> handle: Ref(string); component_types = [], shapes, capacity = -1, container = '', shared_name = ''"},
    {"PriorityQueueV2",
     "-> handle: resource; component_types = [], shapes, capacity = -1, container = '', shared_name = ''"},
    {"RandomShuffleQueue",
     "-> handle: Ref(string); component_types, shapes = [], capacity = -1, min_after_dequeue = 0, seed = 0, seed2 = 0, "
     "container = '', shared_name = ''"},
    {"RandomShuffleQueueV2",
     "-> handle: resource; component_types, shapes = [], capacity = -1, min_after_dequeue = 0, seed = 0, seed2 = 0, "
     "container = '', shared_name = ''"},
    {"QueueClose", "handle: Ref(string) ->; cancel_pending_enqueues = false"},
    {"QueueCloseV2", "handle: resource ->; cancel_pending_enqueues = false"},
    {"QueueDequeue", "handle: Ref(string) -> components: component_types; timeout_ms = -1"},
    {"QueueDequeueV2", "handle: resource -> components: component_types; timeout_ms = -1"},
    {"QueueDequeueMany", "handle: Ref(string), n: int32 -> components: component_types; timeout_ms = -1"},
    {"QueueDequeueManyV2", "handle: resource, n: int32 -> components: component_types; timeout_ms = -1"},
    {"QueueDequeueUpTo", "handle: Ref(string), n: int32 -> components: component_types; timeout_ms = -1"},
    {"QueueDequeueUpToV2", "handle: resource, n: int32 -> components: component_types; timeout_ms = -1"},
    {"QueueEnqueue", "handle: Ref(string), components: Tcomponents ->; timeout_ms = -1"},
    {"QueueEnqueueV2", "handle: resource, components: Tcomponents ->; timeout_ms = -1"},
    {"QueueEnqueueMany", "handle: Ref(string), components: Tcomponents ->; timeout_ms = -1"},
    {"QueueEnqueueManyV2", "handle: resource, components: Tcomponents ->; timeout_ms = -1"},
    {"QueueIsClosed", "handle: Ref(string) -> is_closed: bool"},
    {"QueueIsClosedV2", "handle: resource -> is_closed: bool"},
    {"QueueSize", "handle: Ref(string) -> size: int32"},
    {"QueueSizeV2", "handle: resource -> size: int32"},
};

}  // namespace

const Op* FindDeclaredOp(std::string_view name) {
  static const auto& ops = *[] {
    auto* parsed = new std::vector<Op>;
    for (const OpDef& op : kOps) parsed->push_back({op, "", OpSignature(op.signature)});
    return parsed;
  }();
  const auto found = std::ranges::find(ops, name, &Op::name);
  return found == ops.end() ? nullptr : &*found;
}

}  // namespace plateau::core
