import com.alibaba.csp.sentinel.Entry;
import com.alibaba.csp.sentinel.EntryType;
import com.alibaba.csp.sentinel.Env;
import com.alibaba.csp.sentinel.context.ContextUtil;
import com.alibaba.csp.sentinel.node.ClusterNode;
import com.alibaba.csp.sentinel.slots.block.BlockException;
import com.alibaba.csp.sentinel.slots.block.authority.*;
import com.alibaba.csp.sentinel.slots.block.degrade.*;
import com.alibaba.csp.sentinel.slots.block.flow.*;
import com.alibaba.csp.sentinel.slots.block.flow.param.*;
import com.alibaba.csp.sentinel.slots.clusterbuilder.ClusterBuilderSlot;
import com.alibaba.csp.sentinel.slots.system.*;
import com.google.gson.*;
import com.google.gson.reflect.TypeToken;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;

/** Runs one scenario file against Sentinel's public API. */
public final class Replay {
    private record Running(long endNanos, int order, Entry entry, int count, Object[] args, boolean error) {}

    private final PriorityQueue<Running> running =
        new PriorityQueue<>(Comparator.comparingLong(Running::endNanos).thenComparingInt(Running::order));
    private final List<String> answers = new ArrayList<>();

    public static void run(Path file) throws IOException {
        Thread.currentThread().setContextClassLoader(Replay.class.getClassLoader());
        Replay replay = new Replay();
        for (String line : Files.readAllLines(file)) replay.step(JsonParser.parseString(line).getAsJsonObject());
        Files.write(Path.of(file + ".java.out"), replay.answers);
    }

    private void step(JsonObject line) {
        if (!line.has("t")) return;
        long now = line.get("t").getAsLong() * 1_000_000;
        while (!running.isEmpty() && running.peek().endNanos <= now) finish(running.poll());
        Virtual.nowNanos = now;
        if (line.has("rules")) load(line.getAsJsonObject("rules"));
        if (line.has("load")) Virtual.load = line.get("load").getAsDouble();
        if (line.has("cpu")) Virtual.cpu = line.get("cpu").getAsDouble();
        if (line.has("call")) answers.add(call(line));
        if (line.has("stats")) answers.add(stats(ClusterBuilderSlot.getClusterNode(line.get("stats").getAsString())));
    }

    private static void load(JsonObject rules) {
        if (rules.has("flow")) FlowRuleManager.loadRules(list(rules.get("flow"), FlowRule.class));
        if (rules.has("degrade")) loadBreakers(list(rules.get("degrade"), DegradeRule.class));
        if (rules.has("system")) SystemRuleManager.loadRules(list(rules.get("system"), SystemRule.class));
        if (rules.has("authority")) AuthorityRuleManager.loadRules(list(rules.get("authority"), AuthorityRule.class));
        if (rules.has("paramFlow")) ParamFlowRuleManager.loadRules(list(rules.get("paramFlow"), ParamFlowRule.class));
    }

    /** Sentinel keeps the default breakers, whose resource is "*", apart from the others. */
    private static void loadBreakers(List<DegradeRule> rules) {
        DefaultCircuitBreakerRuleManager.loadRules(rules.stream().filter(rule -> rule.getResource().equals("*")).toList());
        DegradeRuleManager.loadRules(rules.stream().filter(rule -> !rule.getResource().equals("*")).toList());
    }

    private static <T> List<T> list(JsonElement json, Class<T> rule) {
        return new Gson().fromJson(json, TypeToken.getParameterized(List.class, rule).getType());
    }

    private String call(JsonObject line) {
        if (ReplayWarmUp.wouldFailToCool(line.get("call").getAsString())) return "left out";
        int count = line.has("count") ? line.get("count").getAsInt() : 1;
        List<Object> args = new ArrayList<>();
        if (line.has("args")) {
            for (JsonElement arg : line.getAsJsonArray("args")) {
                args.add(arg.isJsonNull() ? null : arg.getAsJsonPrimitive().isNumber() ? (Object) arg.getAsInt() : arg.getAsString());
            }
        }
        ContextUtil.enter(text(line, "context", "main"), text(line, "origin", ""));
        Virtual.waitedNanos = 0;
        try {
            Entry entry = Env.sph.asyncEntryWithType(line.get("call").getAsString(), 0,
                flag(line, "inbound") ? EntryType.IN : EntryType.OUT, count, flag(line, "prioritized"), args.toArray());
            long took = line.has("took") ? line.get("took").getAsLong() * 1_000_000 : 0;
            running.add(new Running(Virtual.nowNanos + Virtual.waitedNanos + took, answers.size(), entry, count,
                args.toArray(), flag(line, "error")));
            return Virtual.waitedNanos == 0 ? "pass" : String.format(Locale.ROOT, "wait %.3f", Virtual.waitedNanos / 1e6);
        } catch (BlockException e) {
            return "block " + (e instanceof FlowException ? "flow" : e instanceof DegradeException ? "degrade"
                : e instanceof AuthorityException ? "authority" : e instanceof ParamFlowException ? "param" : "system");
        } finally {
            ContextUtil.exit();
        }
    }

    private static void finish(Running call) {
        Virtual.nowNanos = call.endNanos;
        if (call.error) call.entry.setError(new IOException("scenario error"));
        call.entry.exit(call.count, call.args);
    }

    private static String stats(ClusterNode node) {
        if (node == null) node = new ClusterNode("unseen");
        return String.format(Locale.ROOT, "pass=%.0f block=%.0f complete=%.0f error=%.0f active=%d",
            node.passQps(), node.blockQps(), node.successQps(), node.exceptionQps(), node.curThreadNum());
    }

    private static String text(JsonObject line, String key, String absent) {
        return line.has(key) ? line.get(key).getAsString() : absent;
    }

    private static boolean flag(JsonObject line, String key) {
        return line.has(key) && line.get(key).getAsBoolean();
    }
}
