"""Every call that `asgsim serve` supports, through boto3, with each answer held against botocore's service model."""

import subprocess
import unittest
import urllib.request
from xml.etree import ElementTree

import boto3
from botocore.exceptions import ClientError

SCENARIO = """
timing = { preset = "instant" }
group = { name = "web", min_size = 0, max_size = 200, desired_capacity = 3, launch_template = "web:1" }
lifecycle_hooks = [{ name = "drain", transition = "terminating", heartbeat_timeout = "10m" }]
scaling_policies = [{ name = "up", policy_type = "SimpleScaling", adjustment_type = "ChangeInCapacity", scaling_adjustment = 1 }]
"""
WEB = {"AutoScalingGroupName": "web"}


class Api(unittest.TestCase):
    def setUp(self):
        self.serve()

    def serve(self, *options):
        command = ["asgsim", "serve", "-", "--port", "0", "--speed", "0", *options]
        server = self.enterContext(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        self.addCleanup(self.stop, server)
        server.stdin.write(SCENARIO.encode())
        server.stdin.close()
        self.url = server.stdout.readline().split()[-1].decode()
        self.aws = self.client("autoscaling")

    def stop(self, server):
        server.terminate()
        server.stdout.read()
        self.assertEqual(server.wait(), 0)

    def client(self, service):
        keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
        client = boto3.client(service, "us-east-1", endpoint_url=self.url, **keys)
        client.meta.events.register("after-call.auto-scaling", self.check_answer)
        return client

    def check_answer(self, http_response, model, **_):
        if http_response.status_code == 200 and model.output_shape:
            self.check(ElementTree.fromstring(http_response.content)[0], model.output_shape)

    def check(self, element, shape):
        """botocore drops members that it does not know and misses none that are required, so this looks for both."""
        children = [(child.tag.split("}")[1], child) for child in element]
        if shape.type_name == "structure":
            self.assertLessEqual(set(shape.required_members), {name for name, _ in children})
        for name, child in children:
            self.check(child, shape.member if name == "member" else shape.members[name])

    def advance(self, by):
        urllib.request.urlopen(f"{self.url}/clock/advance?by={by}", b"", timeout=30).close()

    def group(self):
        return self.aws.describe_auto_scaling_groups(AutoScalingGroupNames=["web"])["AutoScalingGroups"][0]

    def states(self):
        return [instance["LifecycleState"] for instance in self.group()["Instances"]]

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
        self.aws.put_lifecycle_hook(**hook)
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

    def test_ec2_terminates_a_machine_and_supports_nothing_else(self):
        ec2 = self.client("ec2")
        (change,) = ec2.terminate_instances(InstanceIds=["i-1"])["TerminatingInstances"]
        self.assertEqual(change["CurrentState"], {"Code": 32, "Name": "shutting-down"})
        self.assertEqual(self.states()[0], "Terminating:Wait")
        with self.assertRaisesRegex(ClientError, "InvalidInstanceID.NotFound"):
            ec2.terminate_instances(InstanceIds=["random"])
        with self.assertRaisesRegex(ClientError, "DescribeInstances is not supported"):
            ec2.describe_instances()
