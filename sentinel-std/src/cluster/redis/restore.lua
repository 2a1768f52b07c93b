-- Gives a limit back what a process remembers of it. Any number of processes may, as the highest figure holds.
local key, latest = KEYS[1], 0
for i = 1, #ARGV, 2 do
  if tonumber(ARGV[i + 1]) > tonumber(redis.call('HGET', key, ARGV[i]) or 0) then
    redis.call('HSET', key, ARGV[i], ARGV[i + 1])
  end
end
for _, expiry in ipairs(redis.call('HKEYS', key)) do latest = math.max(latest, tonumber(expiry)) end
return redis.call('PEXPIREAT', key, latest)
