import com.alibaba.csp.sentinel.slots.block.flow.FlowRule;
import com.alibaba.csp.sentinel.slots.block.flow.FlowRuleManager;
import com.alibaba.csp.sentinel.slots.block.flow.controller.WarmUpController;
import java.lang.reflect.Field;

/** Recognises the one documented difference that traffic cannot be planned to avoid. */
final class ReplayWarmUp {
    /**
     * Whether a warm-up rule of the resource is due an update with its tokens exactly at the warning
     * line, where Java never cools. The replay leaves such a call out, and so must the other side.
     */
    static boolean wouldFailToCool(String resource) {
        for (FlowRule rule : FlowRuleManager.getRules()) {
            if (rule.getResource().equals(resource)
                && field(FlowRule.class, rule, "controller") instanceof WarmUpController warmUp
                && number(warmUp, "storedTokens") == number(warmUp, "warningToken")
                && Virtual.currentTimeMillis() >= number(warmUp, "lastFilledTime") + 1000) {
                return true;
            }
        }
        return false;
    }

    private static long number(WarmUpController warmUp, String name) {
        return ((Number) field(WarmUpController.class, warmUp, name)).longValue();
    }

    private static Object field(Class<?> type, Object owner, String name) {
        try {
            Field field = type.getDeclaredField(name);
            field.setAccessible(true);
            return field.get(owner);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
