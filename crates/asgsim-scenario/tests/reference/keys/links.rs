//! The pages that explain each section. Doc comments cannot link to them, as they are also read in rustdoc and editors.

/// The text and target of a link, and the titles of the sections that end with it.
const LINKS: &[(&str, &str, &[&str])] = &[
    ("the instance lifecycle", "../explanation/lifecycle.md", &["[group]"]),
    ("which instance is terminated", "../explanation/selection.md", &["[group]"]),
    ("the starting fleet", "../explanation/lifecycle.md#the-starting-fleet", &["[[instances]]"]),
    ("lifecycle hooks", "../explanation/lifecycle.md#lifecycle-hooks", &["[[lifecycle_hooks]]"]),
    ("handlers", "../explanation/lifecycle.md#handlers", &["[lifecycle_hooks.handler]"]),
    ("timing", "../explanation/lifecycle.md#timing", &["[timing]"]),
    ("where the defaults come from", "../fidelity.md#latencies", &["[timing]"]),
    ("suspended processes", "../explanation/lifecycle.md#suspended-processes", &["suspend-processes"]),
    ("custom policies", "custom-policies.md", &["[group.custom_policy]"]),
    (
        "mixed instances",
        "../explanation/mixed-instances.md",
        &["[group.mixed_instances_policy]", "[[group.mixed_instances_policy.launch_template.overrides]]"],
    ),
    ("warm pools", "../explanation/warm-pools.md", &["[group.warm_pool_configuration]"]),
    (
        "replacements",
        "../explanation/replacements.md",
        &[
            "[group.instance_maintenance_policy]",
            "[group.availability_zone_distribution]",
            "[group.instance_lifecycle_policy]",
            "[[alarms]]",
            "start-instance-refresh",
            "spot-interruption",
            "zone-outage",
        ],
    ),
    ("rollouts", "../explanation/rollouts.md", &["[[versions]]", "update-stack"]),
    (
        "work and the load balancer",
        "../explanation/work.md",
        &["[load_balancer]", "[[workloads]]", "[workloads.worker]", "[[faults]]"],
    ),
    ("traces", "traces.md", &["[[workloads]]"]),
    (
        "scaling",
        "../explanation/scaling.md",
        &["[[scaling_policies]]", "[scaling_policies.alarm]", "[scaler]", "[[signals]]", "[[scheduled_actions]]"],
    ),
    ("Kubernetes", "../explanation/kubernetes.md", &["[kubernetes]", "drain", "update-nodegroup-version"]),
    ("Amazon ECS", "../explanation/ecs.md", &["[ecs]", "update-container-instances-state"]),
    ("Alibaba Cloud", "../explanation/alibaba.md", &["[group]", "remove-instances", "rebalance-instances"]),
    ("how actions run", "scenario.md#actions", &["[[actions]]"]),
    ("the metrics", "metrics.md", &["[expect]"]),
    ("how expectations are judged", "scenario.md#expect", &["[expect]"]),
    ("exploring", "explore.md#explore", &["[explore]"]),
];

/// The sentence that ends a section's introduction, with a space before it, if the section has any links.
pub fn see(title: &str) -> String {
    let own = LINKS.iter().filter(|(.., titles)| titles.contains(&title));
    match &Vec::from_iter(own.map(|(text, target, _)| format!("[{text}]({target})")))[..] {
        [] => String::new(),
        [only] => format!(" See {only}."),
        [others @ .., last] => format!(" See {} and {last}.", others.join(", ")),
    }
}

/// A section that is renamed would otherwise lose its links unnoticed.
pub fn assert_all_used(sections: &[&str]) {
    for title in LINKS.iter().flat_map(|(.., titles)| *titles) {
        assert!(sections.contains(title), "there is no section {title}");
    }
}
