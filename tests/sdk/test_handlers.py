"""The calls of real handlers, with their parameters and in their order, each through to a completed hook.

The programs themselves are not run. Every scenario expects that no hook times out, so a hook that is left open fails.
"""

import hashlib
import json
import queue
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

from harness import QUEUE_ARN, TOPIC_ARN, WEB, Served

TERMINATING = "autoscaling:EC2_INSTANCE_TERMINATING"
MANAGED = "aws-node-termination-handler/managed"
TARGET = "lifecycle_hooks.drain.notification_target_arn"


class Handler(Served):
    SCENARIO = f"""
    timing = {{ preset = "instant" }}
    lifecycle_hooks = [{{ name = "drain", transition = "terminating", heartbeat_timeout = "10m" }}]
    expect = {{ hook_timeouts = {{ max = 0 }} }}
    [group]
    name = "web"
    min_size = 0
    max_size = 9
    desired_capacity = 2
    availability_zones = ["us-east-1a"]
    launch_template = "web:3"
    termination_policies = ["OldestInstance"]
    tags = {{ "{MANAGED}" = "", "k8s.io/cluster-autoscaler/enabled" = true, team = "ci" }}
    """

    def scale_in(self):
        self.aws.set_desired_capacity(**WEB, DesiredCapacity=1)

    def complete(self, **wait):
        self.assertEqual(self.states(), ["Terminating:Wait", "InService"])
        self.aws.complete_lifecycle_action(**WEB, LifecycleHookName="drain", LifecycleActionResult="CONTINUE", **wait)
        self.assertEqual(self.states(), ["InService"])

    def heartbeat_and_complete(self, notice):
        wait = {"InstanceId": notice["EC2InstanceId"], "LifecycleActionToken": notice["LifecycleActionToken"]}
        self.assertEqual((notice["LifecycleTransition"], notice["AutoScalingGroupName"]), (TERMINATING, "web"))
        self.advance("9m")
        self.aws.record_lifecycle_action_heartbeat(**WEB, LifecycleHookName=notice["LifecycleHookName"], **wait)
        self.advance("9m")
        self.complete(**wait)

    def heartbeat_timeout(self):
        return self.aws.describe_lifecycle_hooks(**WEB, LifecycleHookNames=["drain"])["LifecycleHooks"][0]["HeartbeatTimeout"]

    def machine(self, id):
        return self.client("ec2").describe_instances(InstanceIds=[id])["Reservations"][0]["Instances"][0]

    def metadata(self, id):
        """Reads a path under /latest at the root of the instance's own address, with a token."""
        root = self.instance(id)["metadata_url"]
        _, token = self.http(f"{root}/latest/api/token", "PUT", {"X-aws-ec2-metadata-token-ttl-seconds": "3600"})
        return lambda path: self.http(f"{root}/latest/{path}", headers={"X-aws-ec2-metadata-token": token})

    def function(self):
        """The URL of a stand-in for Lambda, and a way to take each event that it is invoked with."""
        events = queue.Queue()

        class Invoker(BaseHTTPRequestHandler):
            def do_POST(self):
                events.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response_only(202)
                self.end_headers()

        server = self.enterContext(HTTPServer(("127.0.0.1", 0), Invoker))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}/", lambda: events.get(timeout=30)

    def assert_is_now(self, date):
        self.assertLess(abs(datetime.now(UTC) - date), timedelta(seconds=60))

    def test_node_termination_handler_on_metadata(self):
        self.serve(more='instances = [{ id = "i-1", zone = "us-east-1a", age = "2d", market = "spot" }, { id = "i-2", zone = "us-east-1a", age = "1d" }]')
        read = self.metadata("i-1")
        document = json.loads(read("dynamic/instance-identity/document")[1])
        facts = [document[key] for key in "accountId instanceId instanceType privateIp availabilityZone region".split()]
        self.assertEqual(facts, ["123456789012", "i-1", "m5.large", "10.0.0.1", "us-east-1a", "us-east-1"])
        self.assertEqual(read("meta-data/instance-life-cycle"), (200, "spot"))
        self.assertEqual(read("meta-data/local-hostname"), (200, self.machine("i-1")["PrivateDnsName"]))
        self.assertEqual(read("meta-data/local-ipv4"), (200, "10.0.0.1"))
        self.assertEqual(read("meta-data/events/maintenance/scheduled"), (200, "[]"))
        for absent in ["public-hostname", "public-ipv4", "spot/instance-action", "events/recommendations/rebalance"]:
            self.assertEqual(read(f"meta-data/{absent}")[0], 404)
        self.assertEqual(read("meta-data/autoscaling/target-lifecycle-state"), (200, "InService"))
        self.advance("3h")
        self.scale_in()
        self.assertEqual(read("meta-data/autoscaling/target-lifecycle-state"), (200, "Terminated"))
        self.post("/faults/spot-interruption?instance_id=i-1")
        reclaimed = datetime.fromisoformat(json.loads(read("meta-data/spot/instance-action")[1])["time"])
        self.assert_is_now(reclaimed - timedelta(minutes=2))
        # In this mode it calls no API, so something else completes the hook.
        self.complete(InstanceId="i-1")

    def test_node_termination_handler_on_a_queue(self):
        self.serve("--queue", "nth")
        sqs, url = self.client("sqs"), f"{self.url}/123456789012/nth"
        asked = {"AttributeNames": ["SentTimestamp"], "MessageAttributeNames": ["All"], "MaxNumberOfMessages": 10}
        receive = lambda hidden: sqs.receive_message(QueueUrl=url, **asked, VisibilityTimeout=hidden, WaitTimeSeconds=20)
        self.advance("3h")
        self.scale_in()
        (first,), (message,) = receive(0)["Messages"], receive(20)["Messages"]
        self.assertEqual((first["MessageId"], first["Body"]), (message["MessageId"], message["Body"]))
        self.assertEqual(message["MD5OfBody"], hashlib.md5(message["Body"].encode()).hexdigest())
        self.assertEqual(list(message["Attributes"]), ["SentTimestamp"])
        event = json.loads(message["Body"])
        self.assertEqual((event["source"], event["detail-type"]), ("aws.autoscaling", "EC2 Instance-terminate Lifecycle Action"))
        self.assert_is_now(datetime.fromisoformat(event["time"]))
        machine = self.machine(event["detail"]["EC2InstanceId"])
        facts = [machine["PrivateDnsName"], machine["Placement"]["AvailabilityZone"], machine["InstanceType"], machine["State"]]
        self.assertEqual(facts, ["ip-10-0-0-1.ec2.internal", "us-east-1a", "m5.large", {"Code": 16, "Name": "running"}])
        tags = {tag["Key"]: tag["Value"] for tag in machine["Tags"]}
        self.assertEqual((tags[MANAGED], tags["aws:autoscaling:groupName"]), ("", "web"))
        managed = self.client("ec2").describe_instances(Filters=[{"Name": "tag-key", "Values": [MANAGED]}], NextToken="")
        self.assertEqual((len(managed["Reservations"]), self.heartbeat_timeout()), (2, 600))
        self.heartbeat_and_complete(event["detail"])
        sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
        rest = [json.loads(message["Body"])["detail"].get("state") for message in receive(20)["Messages"]]
        self.assertEqual(rest, ["shutting-down", "terminated", None])

    def test_lifecycled(self):
        self.serve("--set", f"{TARGET}={TOPIC_ARN}")
        sqs, sns, daemons = self.client("sqs"), self.client("sns"), []
        for read in [self.metadata("i-1"), self.metadata("i-2")]:
            name = f"lifecycled-{read('meta-data/instance-id')[1]}"
            self.assertEqual((read("meta-data/placement/region")[1], read("meta-data/spot/termination-time")[0]), ("us-east-1", 404))
            attributes = {"Policy": "{}", "ReceiveMessageWaitTimeSeconds": "20"}
            url = sqs.create_queue(QueueName=name, Attributes=attributes, tags={"team": "ci"})["QueueUrl"]
            arn = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
            self.assertEqual(arn, f"arn:aws:sqs:us-east-1:123456789012:{name}")
            daemons.append((url, sns.subscribe(TopicArn=TOPIC_ARN, Protocol="sqs", Endpoint=arn)["SubscriptionArn"]))
        self.scale_in()
        for url, _ in daemons:
            (message,) = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, WaitTimeSeconds=20)["Messages"]
            sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
            envelope = json.loads(message["Body"])
            self.assertEqual((envelope["Type"], envelope["TopicArn"]), ("Notification", TOPIC_ARN))
            self.assertEqual(envelope["Subject"], "Auto Scaling:  Lifecycle action 'TERMINATING' for instance i-1 in progress.")
        self.heartbeat_and_complete(json.loads(envelope["Message"]))
        (gone, _), (kept, subscription) = daemons
        sns.unsubscribe(SubscriptionArn=subscription)
        sqs.delete_queue(QueueUrl=gone)
        sns.publish(TopicArn=TOPIC_ARN, Message="to nobody")
        self.assertNotIn("Messages", sqs.receive_message(QueueUrl=kept, WaitTimeSeconds=0))

    def manager_takes_its_notice(self, balancer):
        """Its calls apart from the balancer's. It yields as the instance deregisters, and again once it waits."""
        self.serve("--set", f"{TARGET}={QUEUE_ARN}", "--set", f"load_balancer.type={balancer}")
        sqs = self.client("sqs")
        url = sqs.get_queue_url(QueueName="drain")["QueueUrl"]
        receive = lambda: sqs.receive_message(QueueUrl=url, AttributeNames=["SenderId"], WaitTimeSeconds=10)["Messages"][0]
        test = receive()
        self.assertEqual(json.loads(test["Body"])["Event"], "autoscaling:TEST_NOTIFICATION")
        self.assertFalse({"LifecycleTransition", "EC2InstanceId", "LifecycleActionToken"} & set(json.loads(test["Body"])))
        sqs.delete_message(QueueUrl=url, ReceiptHandle=test["ReceiptHandle"])
        self.scale_in()
        yield
        self.advance("5m")
        notice = json.loads(receive()["Body"])
        self.assertEqual((notice["Service"], notice["AccountId"], self.heartbeat_timeout()), ("AWS Auto Scaling", "123456789012", 600))
        self.assertRegex(notice["Time"], r"\.\d{3}Z$")
        self.assertNotEqual(notice["RequestId"], json.loads(test["Body"])["RequestId"])
        yield
        self.heartbeat_and_complete(notice)

    def test_lifecycle_manager_behind_a_target_group(self):
        steps = self.manager_takes_its_notice("application")
        next(steps)
        elb = self.client("elbv2")
        (arn,) = [it["TargetGroupArn"] for it in elb.describe_target_groups()["TargetGroups"]]
        self.assertEqual((self.group()["TargetGroupARNs"], self.client("elb").describe_load_balancers()["LoadBalancerDescriptions"]), ([arn], []))
        health = lambda **more: elb.describe_target_health(TargetGroupArn=arn, **more)["TargetHealthDescriptions"]
        states = lambda **more: {it["Target"]["Id"]: it["TargetHealth"]["State"] for it in health(**more)}
        self.assertEqual(states(), {"i-1": "draining", "i-2": "healthy"})
        leaving, staying = [[it["Target"]] for it in health()]
        elb.deregister_targets(TargetGroupArn=arn, Targets=leaving)
        with self.assertRaisesRegex(elb.exceptions.ClientError, "i-2, which is in service, is not supported"):
            elb.deregister_targets(TargetGroupArn=arn, Targets=staying)
        next(steps)
        self.assertEqual((states(), states(Targets=leaving)), ({"i-2": "healthy"}, {"i-1": "unused"}))
        next(steps, None)

    def test_lifecycle_manager_behind_a_classic_load_balancer(self):
        steps = self.manager_takes_its_notice("classic")
        next(steps)
        elb = self.client("elb")
        (name,) = [it["LoadBalancerName"] for it in elb.describe_load_balancers()["LoadBalancerDescriptions"]]
        self.assertEqual(self.client("elbv2").describe_target_groups()["TargetGroups"], [])
        elb.deregister_instances_from_load_balancer(LoadBalancerName=name, Instances=[{"InstanceId": "i-1"}])
        next(steps)
        self.assertEqual(elb.describe_instance_health(LoadBalancerName=name)["InstanceStates"], [{"InstanceId": "i-2", "State": "InService"}])
        next(steps, None)

    def test_node_drainer(self):
        url, invoked = self.function()
        self.serve("--notify", url, "--detail-type", "EC2 Instance-terminate Lifecycle Action")
        # It takes every event for a notice, so it must not hear of this launch.
        self.aws.set_desired_capacity(**WEB, DesiredCapacity=3)
        self.aws.detach_instances(**WEB, InstanceIds=["i-3"], ShouldDecrementDesiredCapacity=True)
        self.scale_in()
        id = invoked()["detail"]["EC2InstanceId"]
        self.assertEqual(self.machine(id)["PrivateDnsName"], "ip-10-0-0-1.ec2.internal")
        self.complete(InstanceId=id)

    def test_ecs_drainer_even_after_the_duration(self):
        url, invoked = self.function()
        cluster = 'duration = "1m"\necs = { services = [{ name = "api", desired_count = 4, ready_after = "2m" }] }'
        self.serve("--set", f"{TARGET}={TOPIC_ARN}", "--notify", url, "--notify-as", "sns", more=cluster)
        ecs, sns, counts = self.client("ecs"), self.client("sns"), []
        self.assertIn("TEST_NOTIFICATION", invoked()["Records"][0]["Sns"]["Message"])
        self.scale_in()
        self.advance("2m")
        while True:
            (record,) = invoked()["Records"]
            self.assertEqual((record["EventSource"], record["Sns"]["MessageAttributes"]), ("aws:sns", {}))
            id = json.loads(record["Sns"]["Message"])["EC2InstanceId"]
            arns = ecs.get_paginator("list_container_instances").paginate(cluster="any").build_full_result()["containerInstanceArns"]
            described = ecs.describe_container_instances(cluster="any", containerInstances=arns)["containerInstances"]
            (own,) = [it for it in described if it["ec2InstanceId"] == id]
            counts.append((own["status"], own["runningTasksCount"]))
            if own["status"] != "DRAINING":
                ecs.update_container_instances_state(cluster="any", containerInstances=[own["containerInstanceArn"]], status="DRAINING")
            if own["runningTasksCount"] == 0:
                break
            self.advance("90s")
            sns.publish(TopicArn=record["Sns"]["TopicArn"], Message=record["Sns"]["Message"])
        self.assertEqual(counts, [("ACTIVE", 2), ("DRAINING", 2), ("DRAINING", 0)])
        self.assertEqual(ecs.describe_container_instances(containerInstances=[id])["failures"], [{"arn": id, "reason": "MISSING"}])
        self.assertEqual(ecs.list_container_instances(filter=f"ec2InstanceId == {id}")["containerInstanceArns"], [arns[0].replace("any", "default")])
        self.aws.complete_lifecycle_action(**WEB, LifecycleHookName="drain", LifecycleActionResult="CONTINUE", InstanceId=id)

    def test_cluster_autoscaler(self):
        self.serve()
        found = lambda *filters: self.aws.describe_auto_scaling_groups(Filters=filters, MaxRecords=100)["AutoScalingGroups"]
        enabled = {"Name": "tag-key", "Values": ["k8s.io/cluster-autoscaler/enabled"]}
        self.assertEqual(found(enabled, {"Name": "tag:team", "Values": ["web"]}), [])
        (group,) = found(enabled, {"Name": "tag:team", "Values": ["ci"]})
        self.assertIn("team", [tag["Key"] for tag in group["Tags"]])
        name, version = group["LaunchTemplate"]["LaunchTemplateName"], group["LaunchTemplate"]["Version"]
        for asked in [version, "$Default"]:
            (template,) = self.client("ec2").describe_launch_template_versions(LaunchTemplateName=name, Versions=[asked])["LaunchTemplateVersions"]
            self.assertEqual((template["VersionNumber"], template["LaunchTemplateData"]["InstanceType"]), (3, "m5.large"))
        left = self.aws.terminate_instance_in_auto_scaling_group(InstanceId="i-1", ShouldDecrementDesiredCapacity=True)
        self.assertIn("i-1", left["Activity"]["Description"])
        self.complete(InstanceId="i-1")
        self.aws.delete_lifecycle_hook(**WEB, LifecycleHookName="drain")
        self.aws.set_desired_capacity(**WEB, DesiredCapacity=0)
        self.post("/faults/zone-outage?zone=us-east-1a&lasts=1h")
        before = datetime.now(UTC) - timedelta(milliseconds=1)
        self.aws.set_desired_capacity(**WEB, DesiredCapacity=3, HonorCooldown=False)
        failed = next(it for it in self.aws.describe_scaling_activities(**WEB)["Activities"] if it["StatusCode"] == "Failed")
        self.assertTrue(before <= failed["StartTime"] <= datetime.now(UTC))
        self.aws.update_auto_scaling_group(**WEB, LaunchConfigurationName="old")
        (configuration,) = self.aws.describe_launch_configurations(LaunchConfigurationNames=["old"])["LaunchConfigurations"]
        self.assertEqual(configuration["InstanceType"], "m5.large")

    def test_buildkite_agent_scaler_apart_from_ssm_and_cloudwatch(self):
        self.serve()
        self.aws.set_desired_capacity(**WEB, DesiredCapacity=1, HonorCooldown=False)
        (activity,) = self.aws.describe_scaling_activities(**WEB)["Activities"]
        self.assertIn("a user request explicitly set group desired capacity", activity["Cause"])
        self.assertIn("shrinking the capacity", activity["Cause"])
        self.assert_is_now(activity["StartTime"])
        self.complete(InstanceId="i-1")
        self.assertLess(self.machine("i-2")["LaunchTime"], datetime.now(UTC))
        self.aws.set_instance_health(InstanceId="i-2", HealthStatus="Unhealthy")
        self.client("ec2").terminate_instances(InstanceIds=["i-2"])
        self.assertEqual(self.machine("i-2")["State"]["Name"], "terminated")
        self.aws.complete_lifecycle_action(**WEB, LifecycleHookName="drain", LifecycleActionResult="CONTINUE", InstanceId="i-2")
