//! The engine's complaints about a rule, under the name that the field has in the rule's dialect.

use sentinel_nostd::rule::{Field, Reading, Rule, Table};

use super::Dialect;

impl Dialect {
    /// The field that the engine finds invalid. Ratios were held to their range when read.
    pub fn invalid_field(self, rule: &Rule<'_>, field: Field) -> Option<&'static str> {
        Some(match (field, rule) {
            (Field::Resource, _) => "resource",
            (Field::Origin, _) => "limitApp",
            (Field::Reference, _) => "refResource",
            (Field::Scope, _) => self.pick("strategy", "relationStrategy"),
            (Field::Period, Rule::Degrade(_)) => "statIntervalMs",
            (Field::Period, Rule::HotParam(_)) => "durationInSec",
            (Field::Period, _) => "statIntervalInMs",
            (Field::MaxWait, _) => "maxQueueingTimeMs",
            (Field::WarmUp, _) => "warmUpPeriodSec",
            (Field::MaxKeys, _) => self.pick("maxKeys", "paramsMaxCapacity"),
            (Field::ResponseTime, Rule::System(_)) => self.pick("avgRt", "triggerCount"),
            (Field::ResponseTime, _) => self.pick("count", "maxAllowedRtMs"),
            (Field::Count | Field::StrictCount, _) => self.pick("count", "threshold"),
            (Field::OpenFor, _) => self.pick("timeWindow", "retryTimeoutMs"),
            (Field::MinCalls, _) => "minRequestAmount",
            (Field::Exception, _) => self.pick("paramFlowItemList", "specificItems"),
            (Field::ClusterId | Field::ClusterWindow, _) => "clusterConfig",
            _ => return None,
        })
    }

    /// The field of a system rule that needs a reading of the machine.
    pub fn field_that_needs(self, reading: Reading) -> &'static str {
        match reading {
            Reading::Load => self.pick("highestSystemLoad", "metricType"),
            Reading::Cpu => self.pick("highestCpuUsage", "metricType"),
        }
    }

    /// The field that asks for the room that ran out.
    pub fn field_without_room(self, rule: &Rule<'_>, table: Table) -> Option<&'static str> {
        let field = match (table, rule) {
            (Table::Resources, _) => Field::Resource,
            (Table::ClusterIds, _) => Field::ClusterId,
            (Table::Keys, _) => Field::MaxKeys,
            (Table::Listed, Rule::Authority(_)) => Field::Origin,
            (Table::Listed, _) => Field::Exception,
            _ => return None,
        };
        self.invalid_field(rule, field)
    }
}
