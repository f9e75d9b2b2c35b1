//! Runs whose events claim stricter limits than the engine kept to, so that what it did breaks them.

use asgsim_engine::{Event, EventKind, Observer};
use asgsim_scenario::{DeploymentConfiguration, PodCount, Scenario};
use asgsim_verify::Checker;

pub fn broken(toml: &str, tamper: impl Fn(&mut EventKind)) -> Vec<&'static str> {
    let head = "duration = '1h'\ntiming = { preset = 'instant' }\ngroup = { min_size = 2, max_size = 2 }\n";
    let (scenario, mut events) = (format!("{head}{toml}").parse::<Scenario>().unwrap(), Vec::<Event>::new());
    asgsim_engine::run(&scenario, &mut events).unwrap();
    let mut checker = Checker::new();
    for mut event in events {
        tamper(&mut event.kind);
        checker.observe(&event);
    }
    let mut names: Vec<_> = checker.finish().into_iter().map(|violation| violation.invariant).collect();
    names.dedup();
    names
}

#[test]
fn a_drain_is_held_to_the_floor_and_the_ceiling() {
    let toml =
        "actions = [{ at = 0, do = 'update-container-instances-state', instance_ids = ['i-1'], status = 'DRAINING' }]
        [[ecs.services]]
        name = 'api'
        desired_count = 4
        instances = ['i-1', 'i-2']
        deployment_configuration = { minimum_healthy_percent = 50, maximum_percent = 150 }";
    let claiming = |minimum_healthy_percent, maximum_percent| {
        broken(toml, |event| {
            if let EventKind::App(app) = event {
                let bounds = app.bounds.as_mut().unwrap();
                bounds.deployment_configuration = DeploymentConfiguration { minimum_healthy_percent, maximum_percent };
            }
        })
    };
    assert_eq!(claiming(50, 150), [""; 0]);
    assert_eq!(claiming(51, 150), ["floor-holds"]);
    assert_eq!(claiming(50, 149), ["ceiling-holds"]);
}

#[test]
fn an_eviction_is_held_to_its_budget() {
    let toml = "actions = [{ at = 0, do = 'drain', instance_id = 'i-1' }]
        kubernetes.apps = [{ name = 'api', replicas = 4, instances = ['i-1', 'i-2'] }]
        kubernetes.pod_disruption_budgets = [{ name = 'api', apps = ['api'], min_available = 2 }]";
    let claiming = |pods| {
        broken(toml, |event| {
            if let EventKind::Budget(change) = event {
                change.budget.min_available = Some(PodCount::Pods(pods));
            }
        })
    };
    assert_eq!((claiming(2), claiming(3)), (vec![], vec!["budgets-hold"]));
}
