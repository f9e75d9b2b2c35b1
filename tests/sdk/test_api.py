"""The calls of Auto Scaling and EC2 that `asgsim serve` supports, through boto3."""

from botocore.exceptions import ClientError
from harness import QUEUE_ARN, WEB, Served

SCENARIO = """
timing = { preset = "instant" }
group = { name = "web", min_size = 0, max_size = 200, desired_capacity = 3, launch_template = "web:1" }
lifecycle_hooks = [{ name = "drain", transition = "terminating", heartbeat_timeout = "10m" }]
scaling_policies = [{ name = "up", policy_type = "SimpleScaling", adjustment_type = "ChangeInCapacity", scaling_adjustment = 1 }]
"""


class Api(Served):
    SCENARIO = SCENARIO

    def setUp(self):
        self.serve("--dates", "virtual")

    def test_a_warm_pool_is_described_with_its_instances(self):
        self.serve("--set", "group.warm_pool_configuration.max_group_prepared_capacity=5")
        pool = self.aws.describe_warm_pool(**WEB)
        self.assertEqual([instance["LifecycleState"] for instance in pool["Instances"]], ["Warmed:Stopped"] * 2)
        self.assertEqual(self.group()["WarmPoolConfiguration"], pool["WarmPoolConfiguration"])

    def test_an_update_is_described_as_it_was_given(self):
        settings = {
            "MinSize": 1,
            "MaxSize": 9,
            "DesiredCapacity": 4,
            "DefaultCooldown": 7,
            "AvailabilityZones": ["a", "b"],
            "HealthCheckType": "ELB",
            "HealthCheckGracePeriod": 8,
            "TerminationPolicies": ["NewestInstance", "Default"],
            "NewInstancesProtectedFromScaleIn": True,
            "MaxInstanceLifetime": 86400,
            "CapacityRebalance": True,
            "DefaultInstanceWarmup": 9,
            "InstanceMaintenancePolicy": {"MinHealthyPercentage": 90, "MaxHealthyPercentage": 120},
            "AvailabilityZoneDistribution": {"CapacityDistributionStrategy": "balanced-only"},
            "InstanceLifecyclePolicy": {"RetentionTriggers": {"TerminateHookAbandon": "retain"}},
            "DeletionProtection": "prevent-all-deletion",
            "MixedInstancesPolicy": {
                "LaunchTemplate": {
                    "LaunchTemplateSpecification": {"LaunchTemplateName": "web", "Version": "2"},
                    "Overrides": [{"InstanceType": "m5.large", "WeightedCapacity": "2"}],
                },
                "InstancesDistribution": {
                    "OnDemandAllocationStrategy": "lowest-price",
                    "OnDemandBaseCapacity": 1,
                    "OnDemandPercentageAboveBaseCapacity": 50,
                    "SpotAllocationStrategy": "lowest-price",
                    "SpotInstancePools": 3,
                },
            },
        }
        self.aws.update_auto_scaling_group(**WEB, **settings)
        group = self.group()
        self.assertEqual({key: group[key] for key in settings}, settings)
        self.aws.update_auto_scaling_group(**WEB, LaunchConfigurationName="old")
        self.assertNotIn("MixedInstancesPolicy", self.group())

    def test_instances_are_moved_about(self):
        one = {**WEB, "InstanceIds": ["i-1"]}
        self.aws.set_instance_protection(**one, ProtectedFromScaleIn=True)
        self.assertTrue(self.group()["Instances"][0]["ProtectedFromScaleIn"])
        self.assertEqual(len(self.aws.enter_standby(**one, ShouldDecrementDesiredCapacity=True)["Activities"]), 1)
        self.assertEqual(self.states()[0], "Standby")
        self.aws.exit_standby(**one)
        self.aws.detach_instances(**one, ShouldDecrementDesiredCapacity=True)
        self.assertEqual(len(self.states()), 2)
        self.aws.attach_instances(**one)
        self.aws.suspend_processes(**WEB, ScalingProcesses=["ReplaceUnhealthy"])
        self.assertEqual(self.group()["SuspendedProcesses"][0]["ProcessName"], "ReplaceUnhealthy")
        self.aws.set_instance_health(InstanceId="i-1", HealthStatus="Unhealthy")
        (described,) = self.aws.describe_auto_scaling_instances(InstanceIds=["i-1"])["AutoScalingInstances"]
        self.assertEqual((described["HealthStatus"], described["LifecycleState"]), ("UNHEALTHY", "InService"))
        self.aws.resume_processes(**WEB, ScalingProcesses=[])
        left = self.aws.terminate_instance_in_auto_scaling_group(InstanceId="i-2", ShouldDecrementDesiredCapacity=True)
        self.assertEqual(left["Activity"]["Description"], "Terminating EC2 instance: i-2")
        self.assertEqual(self.states(), ["Terminating:Wait", "Terminating:Wait", "InService", "InService"])

    def test_hooks_are_put_and_deleted(self):
        hook = {**WEB, "LifecycleHookName": "boot", "LifecycleTransition": "autoscaling:EC2_INSTANCE_LAUNCHING"}
        hook |= {"NotificationMetadata": '{"a": "<b>&amp;"}\r\n', "HeartbeatTimeout": 30, "DefaultResult": "CONTINUE"}
        hook |= {"NotificationTargetARN": QUEUE_ARN, "RoleARN": "arn:aws:iam::123456789012:role/hooks"}
        self.aws.put_lifecycle_hook(**hook)
        self.aws.put_lifecycle_hook(**WEB, LifecycleHookName="boot", HeartbeatTimeout=30)
        described = self.aws.describe_lifecycle_hooks(**WEB, LifecycleHookNames=["boot"])["LifecycleHooks"]
        self.assertEqual(described, [hook | {"GlobalTimeout": 3000}])
        self.aws.execute_policy(**WEB, PolicyName="up")
        self.assertEqual(self.states()[3], "Pending:Wait")
        self.aws.delete_lifecycle_hook(**WEB, LifecycleHookName="boot")
        self.assertEqual(self.states()[3], "Terminating:Wait")

    def test_paginators_get_everything(self):
        self.aws.set_desired_capacity(**WEB, DesiredCapacity=123)
        everything = lambda call, **more: self.aws.get_paginator(call).paginate(**more).build_full_result()
        self.assertEqual(len(everything("describe_auto_scaling_instances")["AutoScalingInstances"]), 123)
        self.assertEqual(len(everything("describe_scaling_activities")["Activities"]), 120)
        for name, value, count in [("Status", "Failed", 0), ("StartTimeUpperBound", "2026-01-05T00:00:00Z", 120)]:
            filtered = everything("describe_scaling_activities", Filters=[{"Name": name, "Values": [value]}])
            self.assertEqual(len(filtered["Activities"]), count)
        self.assertIn("OldestInstance", self.aws.describe_termination_policy_types()["TerminationPolicyTypes"])
        self.assertEqual(len(self.aws.describe_lifecycle_hook_types()["LifecycleHookTypes"]), 2)
        self.assertIn({"ProcessName": "Launch"}, self.aws.describe_scaling_process_types()["Processes"])

    def test_a_refresh_is_rolled_back_and_the_group_deleted(self):
        desired = {"LaunchTemplate": {"LaunchTemplateName": "web", "Version": "2"}}
        preferences = {"MinHealthyPercentage": 50, "CheckpointPercentages": [30, 100], "CheckpointDelay": 7200}
        started = self.aws.start_instance_refresh(**WEB, DesiredConfiguration=desired, Preferences=preferences)
        self.advance("1h")
        (paused,) = self.aws.describe_instance_refreshes(**WEB)["InstanceRefreshes"]
        self.assertEqual((paused["PercentageComplete"], paused["InstancesToUpdate"]), (33, 2))
        self.assertEqual(self.aws.rollback_instance_refresh(**WEB)["InstanceRefreshId"], started["InstanceRefreshId"])
        self.advance("1h")
        (ended,) = self.aws.describe_instance_refreshes(**WEB)["InstanceRefreshes"]
        self.assertEqual(ended["Status"], "RollbackSuccessful")
        with self.assertRaises(self.aws.exceptions.ActiveInstanceRefreshNotFoundFault):
            self.aws.cancel_instance_refresh(**WEB)
        with self.assertRaises(self.aws.exceptions.ResourceInUseFault):
            self.aws.delete_auto_scaling_group(**WEB)
        self.aws.delete_auto_scaling_group(**WEB, ForceDelete=True)
        self.advance("1h")
        self.assertEqual(self.aws.describe_auto_scaling_groups()["AutoScalingGroups"], [])

    def test_ec2_terminates_a_machine_and_launches_none(self):
        ec2 = self.client("ec2")
        (change,) = ec2.terminate_instances(InstanceIds=["i-1"])["TerminatingInstances"]
        self.assertEqual(change["CurrentState"], {"Code": 32, "Name": "shutting-down"})
        self.assertEqual(self.states()[0], "Terminating:Wait")
        with self.assertRaisesRegex(ClientError, "InvalidInstanceID.NotFound"):
            ec2.terminate_instances(InstanceIds=["random"])
        with self.assertRaisesRegex(ClientError, "RunInstances is not supported"):
            ec2.run_instances(MinCount=1, MaxCount=1)

    def test_a_warm_pool_is_put_and_deleted(self):
        self.aws.put_warm_pool(**WEB, MaxGroupPreparedCapacity=5, PoolState="Running")
        self.aws.put_warm_pool(**WEB, MinSize=1, InstanceReusePolicy={"ReuseOnScaleIn": True})
        pool = self.aws.describe_warm_pool(**WEB)
        settings = {"MaxGroupPreparedCapacity": 5, "MinSize": 1, "PoolState": "Running"}
        self.assertEqual(pool["WarmPoolConfiguration"], settings | {"InstanceReusePolicy": {"ReuseOnScaleIn": True}})
        self.assertEqual([instance["LifecycleState"] for instance in pool["Instances"]], ["Warmed:Running"] * 2)
        with self.assertRaises(self.aws.exceptions.ResourceInUseFault):
            self.aws.delete_warm_pool(**WEB)
        self.aws.delete_warm_pool(**WEB, ForceDelete=True)
        self.advance("1h")
        pool = self.aws.describe_warm_pool(**WEB)
        self.assertEqual((pool["Instances"], pool.get("WarmPoolConfiguration")), ([], None))

    def test_tags_are_listed_and_filtered_and_reach_instances_only_if_they_propagate(self):
        self.serve("--set", 'group.tags=[{key="team",value="ci"},{key="own",propagate_at_launch=false}]')
        where = lambda **filters: [{"Name": name.replace("_", "-"), "Values": [it]} for name, it in filters.items()]
        keys = lambda client, **filters: [tag["Key"] for tag in client.describe_tags(Filters=where(**filters))["Tags"]]
        self.assertEqual(keys(self.aws, auto_scaling_group="web"), ["own", "team"])
        self.assertEqual(keys(self.aws, propagate_at_launch="true") + keys(self.aws, value="c*"), ["team"])
        ec2 = self.client("ec2")
        self.assertEqual(keys(ec2, resource_id="i-2"), ["aws:autoscaling:groupName", "team"])
        self.assertEqual(keys(ec2, value="c*", resource_type="instance"), ["team"] * 3)
        with self.assertRaisesRegex(ClientError, "InvalidParameterValue.*The filter vpc-id is not supported"):
            ec2.describe_instances(Filters=where(vpc_id="vpc-1"))

    def test_ec2_pages_and_filters_instances_and_lists_a_terminated_one_for_an_hour(self):
        ec2 = self.client("ec2")
        ids = lambda page: [it["InstanceId"] for each in page["Reservations"] for it in each["Instances"]]
        where = lambda name, *values: ids(ec2.describe_instances(Filters=[{"Name": name, "Values": values}]))
        self.aws.set_desired_capacity(**WEB, DesiredCapacity=12)
        pages = ec2.get_paginator("describe_instances").paginate(PaginationConfig={"PageSize": 5})
        self.assertEqual([len(ids(page)) for page in pages], [5, 5, 2])
        self.assertEqual(where("private-dns-name", "ip-10-0-0-2.*", "ip-10-0-0-11.ec2.internal"), ["i-2", "i-11"])
        self.aws.terminate_instance_in_auto_scaling_group(InstanceId="i-1", ShouldDecrementDesiredCapacity=True)
        self.advance("69m")
        self.assertEqual(where("instance-state-name", "terminated"), ["i-1"])
        self.assertEqual(ec2.describe_instances(InstanceIds=["i-1"])["Reservations"][0]["Instances"][0]["PrivateDnsName"], "")
        self.advance("1m")
        with self.assertRaisesRegex(ClientError, "InvalidInstanceID.NotFound"):
            ec2.describe_instances(InstanceIds=["i-1"])

    def test_errors_name_the_members_of_the_api(self):
        refresh = lambda **preferences: self.aws.start_instance_refresh(**WEB, Preferences=preferences)
        hook = lambda **more: self.aws.put_lifecycle_hook(**WEB, LifecycleHookName="my_hook", **more)
        for call, words in [
            (lambda: self.aws.update_auto_scaling_group(**WEB, MaxInstanceLifetime=5), "of MaxInstanceLifetime is"),
            (lambda: self.aws.delete_auto_scaling_group(**WEB), "needs ForceDelete."),
            (lambda: self.aws.record_lifecycle_action_heartbeat(**WEB, LifecycleHookName="drain"), "parameter InstanceId"),
            (lambda: self.aws.execute_policy(**WEB, PolicyName="up", MetricValue=1), "no MetricValue or BreachThreshold"),
            (lambda: refresh(CheckpointPercentages=[50, 20]), "Preferences.CheckpointPercentages.member.2"),
            (lambda: refresh(MaxHealthyPercentage=150), "MinHealthyPercentage is missing"),
            (lambda: hook(DefaultResult="ROLLBACK"), "DefaultResult is not valid: it is one of CONTINUE, ABANDON."),
            (lambda: self.aws.put_lifecycle_hook(**WEB, LifecycleHookName="a b"), "digits, '-', '_' and '/'"),
            (lambda: self.aws.update_auto_scaling_group(**WEB, TerminationPolicies=["x"]), "TerminationPolicies.member.1 "),
            (hook, "my_hook is new, so it needs a LifecycleTransition."),
            (lambda: hook(NotificationTargetARN=f"{QUEUE_ARN}.fifo"), "NotificationTargetARN is not valid: a FIFO"),
        ]:
            with self.subTest(words), self.assertRaises(ClientError) as refusal:
                call()
            self.assertIn(words, str(refusal.exception))
