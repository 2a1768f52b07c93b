-- Takes tokens from one limit. The key is a hash from the millisecond at which tokens stop counting to how
-- many do then. Tokens may be spent until the end of a slot, and count for a window from that slot.
local key = KEYS[1]
local given = {}
for i, text in ipairs(ARGV) do given[i] = tonumber(text) end
local limit, window, slot, tail, margin, clients, needed, wanted, most, unspent, receipt = unpack(given, 1, 11)

local time = redis.call('TIME')
local micros = time[1] * 1000000 + time[2]
local now = math.floor(micros / 1000)

local counted, left, latest = {}, limit, 0
local fields = redis.call('HGETALL', key)
for i = 1, #fields, 2 do
  local expiry, tokens = tonumber(fields[i]), tonumber(fields[i + 1])
  if expiry <= now then
    redis.call('HDEL', key, fields[i])
  else
    counted[expiry], left, latest = tokens, left - tokens, math.max(latest, expiry)
  end
end

local function count(expiry, tokens)
  counted[expiry], left = (counted[expiry] or 0) + tokens, left - tokens
  redis.call('HSET', key, expiry, counted[expiry])
  if expiry > latest then
    latest = expiry
    redis.call('PEXPIREAT', key, expiry)
  end
end

local function end_of_slot(at)
  return (math.floor(at / slot) + 1) * slot
end

if unspent > 0 and counted[receipt] then count(receipt, -math.min(unspent, counted[receipt])) end
-- What the process admitted while it could not ask.
for i = 12, #given, 2 do count(end_of_slot(now + given[i + 1]), given[i]) end

local granted, micros_until, expiry = 0, -1, 0
if needed <= math.min(left, most) then
  granted = math.max(needed, math.min(wanted, most, math.floor(left / (2 * clients))))
  -- A lease must outlast its way back, so late in a slot it is the next one's.
  local lease_end = end_of_slot(now + margin)
  expiry, micros_until = lease_end + tail, lease_end * 1000 - micros
  count(expiry, granted)
elseif needed <= limit then
  local expiries = {}
  for at in pairs(counted) do expiries[#expiries + 1] = at end
  table.sort(expiries)
  local room = left
  micros_until = 0
  for _, at in ipairs(expiries) do
    if room >= needed then break end
    room, micros_until = room + counted[at], at * 1000 - micros
  end
end

-- A short window is over before a server that lost it is trusted again.
local held = {}
if window > 1000 then
  for at, tokens in pairs(counted) do held[#held + 1] = {at, tokens} end
end
return {granted, micros_until, expiry, math.max(left, 0), held}
