-- For wrk: requests to examples/python of 1 to 8 candidates, whose categories are new half of the time. One in a
-- hundred names an item that the model lacks, and must be refused. The argument seeds them.
local threads = {}
local sent = 0
unexpected = 0

function setup(thread) table.insert(threads, thread) end

function init(arguments) math.randomseed(tonumber(arguments[1])) end

function request()
  sent = sent + 1
  local candidates = {}
  for i = 1, math.random(8) do
    local item = sent % 100 == 0 and 500 + sent or math.random(0, 499)
    local category = math.random(2) == 1 and "kitchen" or string.rep("new", math.random(12)) .. math.random(1e9)
    candidates[i] = string.format('{"item_id":%d,"category":"%s","price":%.2f,"rating":%.1f,"query_match":%.2f}',
      item, category, 300 * math.random(), 5 * math.random(), math.random())
  end
  return wrk.format("POST", nil, { ["Content-Type"] = "application/json" }, "[" .. table.concat(candidates, ",") .. "]")
end

function response(status, _, body)
  local expected = status == 200 and body:find('^%[{"click":%d') or status == 422 and body:find("indices")
  if not expected then unexpected = unexpected + 1 end
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.timeout
  for _, thread in ipairs(threads) do failed = failed + thread:get("unexpected") end
  print(summary.requests, errors.status, failed)
end
