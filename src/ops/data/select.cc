// Stages that pass on some of their input's elements.
#include <algorithm>
#include <set>

#include "base/log.h"
#include "ops/data/closure.h"
#include "ops/data/stage.h"

namespace plateau::core {
namespace {

// An element that fails does not count.
void Take(KernelContext& c) {
  const SharedDataset input = InputDataset(c);
  const int64_t count = c.Index(1, "count"), available = input->cardinality();
  const int64_t cardinality = count < 0 || available == kUnknownCount ? available
                              : available == kInfinite                ? count
                                                                      : std::min(available, count);
  OutputDataset(c, {input->spec(), cardinality}, [input, count](Pull& pull) {
    return [reader = count == 0 ? Reader() : Reader(pull, input), left = count](Pull& pull, Element out) mutable {
      if (left == 0 || !reader.Next(pull, out)) return false;
      left -= left > 0;
      return true;
    };
  });
}

// A negative count skips everything. After an error among the skipped elements TensorFlow counts afresh.
void Skip(KernelContext& c) {
  const SharedDataset input = InputDataset(c);
  const int64_t count = c.Index(1, "count"), available = input->cardinality();
  const int64_t cardinality = available < 0 ? available : count < 0 ? 0 : std::max<int64_t>(0, available - count);
  OutputDataset(c, {input->spec(), cardinality}, [input, count](Pull& pull) {
    return [reader = count < 0 ? Reader() : Reader(pull, input), left = count](Pull& pull, Element out) mutable {
      left -= reader.Skip(pull, left);
      return reader.Next(pull, out);
    };
  });
}

Kernel PrepareShard(const Attrs& attrs) {
  return [require_non_empty = attrs.Bool("require_non_empty")](KernelContext& c) {
    const SharedDataset input = InputDataset(c);
    const int64_t shards = InputAtLeast(c, 1, "num_shards", 1), index = InputAtLeast(c, 2, "index", 0);
    if (index >= shards) throw InvalidArgument("index: expected a value in [0, {}), got {}", shards, index);
    const int64_t available = input->cardinality();
    const int64_t cardinality = available < 0 ? available : available / shards + (index < available % shards);
    OutputDataset(c, {input->spec(), cardinality}, [=](Pull& pull) {
      return [=, reader = Reader(pull, input), gap = index, must_check = require_non_empty](Pull& pull,
                                                                                            Element out) mutable {
        gap -= reader.Skip(pull, gap);
        if (!reader.Next(pull, out)) return false;
        gap = shards - 1;
        if (std::exchange(must_check, false)) {
          gap -= reader.Skip(pull, shards - 1 - index);
          if (reader.ended())
            throw InvalidArgument("there are too few elements for each of {} shards to have one", shards);
        }
        return true;
      };
    });
  };
}

Kernel PrepareFilter(const Attrs& attrs) {
  return [site = ClosureSite(attrs, "predicate", 1).Returning({DType::kBool})](KernelContext& c) {
    if (site.end() < c.input_count()) TunableInput(c, site.end(), "num_parallel_calls");
    const SharedDataset input = InputDataset(c);
    OutputDataset(c, {input->spec()}, [input, predicate = site.Bind(c)](Pull& pull) {
      return [&predicate, reader = Reader(pull, input)](Pull& pull, Element out) mutable {
        while (reader.Next(pull, out)) {
          if (predicate.CallForScalar<bool>(pull.run, out)) return true;
        }
        return false;
      };
    });
  };
}

Kernel PrepareTakeWhile(const Attrs& attrs) {
  return [site = ClosureSite(attrs, "predicate", 1).Returning({DType::kBool})](KernelContext& c) {
    const SharedDataset input = InputDataset(c);
    OutputDataset(c, {input->spec()}, [input, predicate = site.Bind(c)](Pull& pull) {
      return [&predicate, reader = Reader(pull, input)](Pull& pull, Element out) mutable {
        return reader.Next(pull, out) && predicate.CallForScalar<bool>(pull.run, out);
      };
    });
  };
}

// Bytes that are equal for two tensors of one dtype only if the tensors are.
ChargedString IdentityOf(const Tensor& tensor, const Account& account) {
  ChargedString key(account);
  const auto append_number = [&](int64_t number) {
    key.append(reinterpret_cast<const char*>(&number), sizeof(number));
  };
  key += static_cast<char>(tensor.rank());
  for (const int64_t dim : tensor.shape().dims()) append_number(dim);
  if (tensor.dtype() != DType::kString) {
    key.append(reinterpret_cast<const char*>(tensor.bytes()), tensor.byte_size());
    return key;
  }
  for (const std::string_view text : tensor.Values<String>()) {
    append_number(std::ssize(text));
    key += text;
  }
  return key;
}

void Unique(KernelContext& c) {
  const SharedDataset input = InputDataset(c);
  const DType dtype = input->spec()->dtypes[0];
  if (input->width() != 1 || (dtype != DType::kInt32 && dtype != DType::kInt64 && dtype != DType::kString)) {
    throw InvalidArgument("expected one component of int32, int64 or string, got {} and {} more", dtype,
                          input->width() - 1);
  }
  using Seen = std::set<ChargedString, std::less<>, ChargedAllocator<ChargedString>>;
  OutputDataset(c, {input->spec()}, [input](Pull& pull) {
    return [reader = Reader(pull, input), seen = Seen(pull.account)](Pull& pull, Element out) mutable {
      while (reader.Next(pull, out)) {
        if (seen.insert(IdentityOf(out[0], pull.account)).second) return true;
      }
      return false;
    };
  });
}

Kernel PrepareIgnoreErrors(const Attrs& attrs) {
  return [logs = attrs.Bool("log_warning")](KernelContext& c) {
    const SharedDataset input = InputDataset(c);
    OutputDataset(c, {input->spec()}, [input, logs](Pull& pull) {
      return [logs, reader = Reader(pull, input)](Pull& pull, Element out) mutable {
        Pull skipping = pull;
        skipping.skips_errors = true;
        bool found = false;
        while (const std::optional<Error> error = Attempt([&] { found = reader.Next(skipping, out); })) {
          if (logs) LogWarning(fmt::format("skipped an element of a dataset: {}", error->message()));
        }
        return found;
      };
    });
  };
}

void AssertCardinality(KernelContext& c) {
  const SharedDataset input = InputDataset(c);
  const int64_t expected = c.Index(1, "cardinality");
  OutputDataset(c, {input->spec(), expected}, [input, expected](Pull& pull) {
    return [expected, reader = Reader(pull, input), count = int64_t{0}](Pull& pull, Element out) mutable {
      if (reader.ended() && pull.skips_errors) return false;
      const bool found = reader.Next(pull, out);
      count += found;
      if (found ? expected != kInfinite && count > expected : count != expected) {
        throw FailedPrecondition("expected a dataset of cardinality {}, got {}{} elements", expected,
                                 found ? "at least " : "", count);
      }
      return found;
    };
  });
}

constexpr OpDef kOps[] = {
    {"TakeDataset",
     "input_dataset: variant, count: int64 -> handle: variant; output_types, output_shapes, metadata = ''", Plain<Take>,
     kStateful},
    {"SkipDataset",
     "input_dataset: variant, count: int64 -> handle: variant; output_types, output_shapes, metadata = ''", Plain<Skip>,
     kStateful},
    {"ShardDataset",
     "input_dataset: variant, num_shards: int64, index: int64 -> handle: variant; require_non_empty = false, "
     "output_types, output_shapes, metadata = ''",
     PrepareShard, kStateful},
    {"FilterDataset",
     "input_dataset: variant, other_arguments: Targuments -> handle: variant; predicate, output_types, output_shapes, "
     "metadata = ''",
     PrepareFilter, kStateful},
    {"ParallelFilterDataset",
     "input_dataset: variant, other_arguments: Targuments, num_parallel_calls: int64 -> handle: variant; predicate, "
     "deterministic = 'default', output_types, output_shapes, metadata = ''",
     PrepareFilter, kStateful},
    {"TakeWhileDataset",
     "input_dataset: variant, other_arguments: Targuments -> handle: variant; predicate, output_types, output_shapes, "
     "metadata = ''",
     PrepareTakeWhile, kStateful},
    {"ExperimentalTakeWhileDataset",
     "input_dataset: variant, other_arguments: Targuments -> handle: variant; predicate, output_types, output_shapes",
     PrepareTakeWhile, kStateful},
    {"UniqueDataset", "input_dataset: variant -> handle: variant; output_types, output_shapes, metadata = ''",
     Plain<Unique>, kStateful},
    {"ExperimentalUniqueDataset", "input_dataset: variant -> handle: variant; output_types, output_shapes",
     Plain<Unique>, kStateful},
    {"IgnoreErrorsDataset",
     "input_dataset: variant -> handle: variant; output_types, output_shapes, log_warning = false", PrepareIgnoreErrors,
     kStateful},
    {"ExperimentalIgnoreErrorsDataset",
     "input_dataset: variant -> handle: variant; output_types, output_shapes, log_warning = false", PrepareIgnoreErrors,
     kStateful},
    {"AssertCardinalityDataset",
     "input_dataset: variant, cardinality: int64 -> handle: variant; output_types, output_shapes",
     Plain<AssertCardinality>, kStateful},
};
const OpFamily kFamily(kDataFamily, kOps);

}  // namespace
}  // namespace plateau::core
