use asgsim_scenario::{GroupKeys, Provider};

use super::*;
use crate::testing::scenario;

fn update(settings: &mut Settings, cx: &mut Cx, keys: GroupKeys) -> Changed {
    let group = Box::new(settings.group().updated(&keys));
    settings.carry_out(cx, SettingsOrder::Update { group, cause: DesiredCause::User, by: None })
}

#[test]
fn every_provider_has_its_own_dialect() {
    for provider in Provider::ALL {
        assert_eq!(Dialect::of(*provider).provider, *provider);
    }
}

#[test]
fn each_providers_keys_come_to_the_same_terms() {
    let strategy = |changes: &[&str]| Settings::new(&scenario(changes)).strategy().clone();
    let aws = strategy(&["group.capacity_rebalance=true"]);
    assert_eq!((aws.zone_choice, aws.spot_replacement), (ZoneChoice::Emptiest, SpotReplacement::OnRecommendation));
    let alibaba = strategy(&["provider=alibaba", "group.multi_az_policy=BALANCE", "group.scaling_policy=recycle"]);
    assert_eq!((alibaba.zone_choice, alibaba.spot_replacement), (ZoneChoice::Emptiest, SpotReplacement::Never));
    assert!(aws.rebalances_zones && !alibaba.rebalances_zones);
    assert!(alibaba.shutdown.keeps_for_reuse && !aws.shutdown.keeps_for_reuse);
}

#[test]
fn an_update_says_what_it_changed_and_tells_of_the_bounds_before_the_desired_capacity() {
    let (mut settings, mut cx) = (Settings::new(&scenario(&["group.desired_capacity=5"])), Cx::for_test());
    assert_eq!(update(&mut settings, &mut cx, GroupKeys::default()), Changed::default());
    assert_eq!(cx.said(), []);

    let changed = update(&mut settings, &mut cx, GroupKeys { max_size: Some(3), ..GroupKeys::default() });
    assert_eq!(changed, Changed { announced: true, desired_fell: true, ..Changed::default() });
    assert!(matches!(cx.said()[..], [EventKind::Group(_), EventKind::Desired { to: 3, .. }]));

    let grace = GroupKeys { health_check_grace_period: Some(Span::from_secs(7)), ..GroupKeys::default() };
    assert_eq!(update(&mut settings, &mut cx, grace), Changed { health_checks: true, ..Changed::default() });
}

#[test]
fn a_zone_keeps_its_key_after_the_group_drops_it() {
    let (mut settings, mut cx) = (Settings::new(&scenario(&["group.availability_zones=['a', 'b']"])), Cx::for_test());
    let keys = GroupKeys { availability_zones: Some(vec!["c".into(), "b".into()]), ..GroupKeys::default() };
    assert!(update(&mut settings, &mut cx, keys).launches);
    assert_eq!(settings.enabled_zones(), [ZoneKey(2), ZoneKey(1)]);
    assert_eq!(settings.find_zone(&"a".into()), Some(ZoneKey(0)));
}

#[test]
fn launches_follow_a_refresh_only_while_it_is_set() {
    let (mut settings, mut cx) = (Settings::new(&scenario(&["group.launch_template='web:1'"])), Cx::for_test());
    let newer = Configuration::new(scenario(&["group.launch_template='web:2'"]).group, settings.dialect());
    let own = settings.launches().clone();
    let refresh = RefreshSettings { warmup: Span::MINUTE, launches: Some(newer.clone()) };
    settings.carry_out(&mut cx, SettingsOrder::SetRefresh(Some(Box::new(refresh))));
    assert_eq!((settings.launches(), settings.readiness_warmup()), (&newer, Span::MINUTE));
    settings.carry_out(&mut cx, SettingsOrder::SetRefresh(None));
    assert_eq!((settings.launches(), settings.readiness_warmup()), (&own, Span::ZERO));
}
