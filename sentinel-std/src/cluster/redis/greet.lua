-- Counts a process among a namespace's clients. Returns their number, and whether this one was missing.
local key, client, lifetime = KEYS[1], ARGV[1], tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('ZREMRANGEBYSCORE', key, '-inf', now - lifetime)
local was_missing = redis.call('ZADD', key, now, client)
redis.call('PEXPIRE', key, lifetime)
return {redis.call('ZCARD', key), was_missing}
