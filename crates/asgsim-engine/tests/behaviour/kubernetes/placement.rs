use super::*;

fn zoned(zones: &str) -> Case {
    let listed = zones.chars().zip(1..).map(|(zone, number)| format!("{{ id = 'i-{number}', zone = '{zone}' }}"));
    let case = group(zones.len() as u32).set(&format!("instances=[{}]", Vec::from_iter(listed).join(",")));
    case.set("group.suspended_processes=['AZRebalance']")
}

#[test]
fn a_replica_goes_where_it_has_the_fewest_siblings_and_then_where_there_is_most_room() {
    let case = group(3).set("kubernetes.allocatable.cpu=4").app("big", "instances = ['i-2'], requests.cpu = 3");
    let run = case.app("api", "instances = ['i-1'], requests.cpu = '100m'").scale(1, "api", 2).scale(2, "api", 3).run();
    assert_eq!(run.hosts()[2..], ["i-3", "i-2"]);
}

#[test]
fn a_pod_that_fits_nowhere_waits_for_a_node_which_is_ready_after_its_startup() {
    let full = |resource: &str| {
        let case = group(1).set(&format!("kubernetes.allocatable={{ {resource} }}")).set("timing.startup=90");
        case.app("api", "replicas = 3, requests = { cpu = 1, memory = '1Gi' }").desire(100, 2).run()
    };
    for resource in ["cpu = '2999m'", "memory = '3G'", "pods = 2"] {
        assert_eq!(full(resource).replicas("Ready"), [0.0, 0.0, 220.0], "{resource}");
        assert_eq!(full(resource).outcome.findings[0].code, "replicas-do-not-fit");
    }
}

#[test]
fn an_instance_type_can_have_room_of_its_own() {
    let types =
        "group.mixed_instances_policy.launch_template.overrides=[{ instance_type = 'big', allocatable.cpu = 8 }]";
    let run =
        group(1).set(types).set("kubernetes.allocatable.cpu=1").app("api", "replicas = 9, requests.cpu = 1").run();
    assert_eq!(run.metric("min_ready.api"), 8.0);
}

#[test]
fn a_terminating_pod_keeps_its_room_and_its_anti_affinity() {
    let case = group(1).app("api", "one_per_node = true, stops_after = 20").scale(0, "api", 0).scale(1, "api", 1);
    assert_eq!(case.run().replicas("Starting"), [20.0]);
}

#[test]
fn a_zone_whose_nodes_are_cordoned_still_sets_the_floor_of_a_spread() {
    let case =
        zoned("ab").app("api", "replicas = 2, instances = ['i-1', 'i-2'], zone_spread.max_skew = 1").drain(0, "i-1");
    assert_eq!(case.run().replicas("Starting"), [0.0; 0]);
    assert_eq!(case.set("kubernetes.apps.api.zone_spread.max_skew=2").run().replicas("Starting"), [0.0]);
    // The zone stops counting once its last node has been deleted.
    assert_eq!(case.terminate(100, "i-1", true).run().replicas("Starting"), [150.0]);
}

#[test]
fn a_volume_keeps_its_pod_in_its_zone() {
    let case = |zones| {
        zoned(zones).app("db", "kind = 'StatefulSet', instances = ['i-1'], zonal_volume = true").drain(0, "i-1")
    };
    assert_eq!(case("abba").run().hosts(), ["i-1", "i-4"]);
    assert_eq!(case("abb").run().hosts(), ["i-1"]);
}

#[test]
fn no_replacement_lands_on_a_node_that_the_same_instant_drains() {
    let run = group(3).app("api", "replicas = 4, instances = ['i-1']").drain(0, "i-1").drain(0, "i-2").run();
    assert_eq!(run.metric("replicas_evicted"), 4.0);
}

#[test]
fn a_large_cluster_finds_the_one_node_that_suits() {
    let case = group(300).set("group.max_size=400").app("api", "replicas = 300, one_per_node = true");
    assert_eq!(case.run().metric("min_ready.api"), 300.0);
}
