"""SQS and SNS through boto3, and the trouble that can be asked for."""

import hashlib
import json
import threading
import time

from botocore.config import Config
from botocore.exceptions import ClientError
from harness import QUEUE_ARN, TOPIC_ARN, WEB, Served

ONCE = Config(retries={"total_max_attempts": 1})


class Queues(Served):
    SCENARIO = f"""
    timing = {{ preset = "instant" }}
    group = {{ name = "web", min_size = 0, max_size = 40, desired_capacity = 40 }}
    lifecycle_hooks = [{{ name = "drain", transition = "terminating", notification_target_arn = "{QUEUE_ARN}" }}]
    """

    def serve(self, *options):
        super().serve(*options)
        self.sqs = self.client("sqs")
        # A real queue's URL does as well as the server's own.
        self.drain = {"QueueUrl": "https://sqs.eu-west-1.amazonaws.com/111122223333/drain"}

    def notified(self):
        """The instances of the notices that have come since the last call."""
        ids = []
        while messages := self.sqs.receive_message(**self.drain, MaxNumberOfMessages=10).get("Messages"):
            ids += [json.loads(message["Body"]).get("EC2InstanceId") for message in messages]
        return sorted(filter(None, ids))

    def test_a_long_poll_ends_with_a_message_or_a_redelivery_and_else_with_its_wait(self):
        self.serve()
        own = {"QueueUrl": self.sqs.create_queue(QueueName="own", Attributes={"VisibilityTimeout": "1"})["QueueUrl"]}
        self.assertEqual(own["QueueUrl"], f"{self.url}/123456789012/own")
        threading.Timer(0.1, self.sqs.send_message, kwargs={**own, "MessageBody": "é"}).start()
        receive = lambda **more: self.sqs.receive_message(**own, MessageSystemAttributeNames=["All"], **more).get("Messages")
        (first,), (again,) = receive(WaitTimeSeconds=20), receive(WaitTimeSeconds=20, VisibilityTimeout=600)
        self.assertEqual(first["MD5OfBody"], hashlib.md5("é".encode()).hexdigest())
        self.assertEqual(again["Attributes"]["ApproximateReceiveCount"], "2")
        self.sqs.delete_message(**own, ReceiptHandle=first["ReceiptHandle"])
        began = time.monotonic()
        self.assertIsNone(receive(WaitTimeSeconds=1))
        self.assertGreaterEqual(time.monotonic() - began, 1)
        self.sqs.change_message_visibility(**own, ReceiptHandle=again["ReceiptHandle"], VisibilityTimeout=0)
        self.sqs.delete_message(**own, ReceiptHandle=receive()[0]["ReceiptHandle"])
        attributes = self.sqs.get_queue_attributes(**own, AttributeNames=["All"])["Attributes"]
        self.assertEqual([attributes[f"ApproximateNumberOfMessages{kind}"] for kind in ["", "NotVisible"]], ["0", "0"])

    def test_errors_have_the_codes_that_sdks_match(self):
        self.serve()
        sqs, errors = self.sqs, self.sqs.exceptions
        with self.assertRaisesRegex(errors.QueueDoesNotExist, r"\(AWS.SimpleQueueService.NonExistentQueue\)"):
            sqs.get_queue_url(QueueName="other")
        with self.assertRaises(errors.ReceiptHandleIsInvalid):
            sqs.delete_message(**self.drain, ReceiptHandle="made up")
        with self.assertRaises(errors.QueueNameExists):
            sqs.create_queue(QueueName="drain", Attributes={"VisibilityTimeout": "5"})
        with self.assertRaises(errors.InvalidAttributeName):
            sqs.create_queue(QueueName="new", Attributes={"RedrivePolicy": "{}"})
        with self.assertRaisesRegex(ClientError, "InvalidParameterValue.*WaitTimeSeconds must be from 0 to 20"):
            sqs.receive_message(**self.drain, WaitTimeSeconds=21)
        with self.assertRaisesRegex(ClientError, "DelaySeconds"):
            sqs.send_message(**self.drain, MessageBody="x", DelaySeconds=5)
        sns, ecs = self.client("sns"), self.client("ecs")
        with self.assertRaises(sns.exceptions.NotFoundException):
            sns.publish(TopicArn=TOPIC_ARN, Message="x")
        with self.assertRaises(ecs.exceptions.ClusterNotFoundException):
            ecs.list_container_instances()

    def test_a_hook_that_is_put_makes_its_queue_and_tests_it_and_an_empty_target_clears_it(self):
        self.serve()
        hook = {**WEB, "LifecycleHookName": "drain"}
        self.aws.put_lifecycle_hook(**hook, NotificationTargetARN="arn:aws:sqs:eu-west-1:111122223333:new")
        self.drain = {"QueueUrl": self.sqs.get_queue_url(QueueName="new")["QueueUrl"]}
        test = json.loads(self.sqs.receive_message(**self.drain)["Messages"][0]["Body"])
        self.assertEqual(test["AutoScalingGroupARN"], self.group()["AutoScalingGroupARN"])
        self.aws.set_desired_capacity(**WEB, DesiredCapacity=39)
        self.aws.put_lifecycle_hook(**hook, NotificationTargetARN="")
        self.aws.set_desired_capacity(**WEB, DesiredCapacity=38)
        self.assertEqual(len(self.notified()), 1)

    def scale_to_zero(self, *options):
        self.serve(*options)
        self.aws.set_desired_capacity(**WEB, DesiredCapacity=0)
        return self.notified()

    def test_a_seed_loses_the_same_messages_every_time(self):
        first, second, other = [self.scale_to_zero("--trouble", "lost=50%", "--seed", seed) for seed in "112"]
        self.assertTrue(10 <= len(first) <= 30 and first == second != other)

    def test_messages_are_doubled_and_come_late_by_the_virtual_clock(self):
        self.assertEqual(self.scale_to_zero("--trouble", "duplicate=1,late=1", "--late-by", "10m"), [])
        self.advance("599s")
        self.assertEqual(self.notified(), [])
        self.advance("1s")
        self.assertEqual(self.notified(), sorted([f"i-{number}" for number in range(1, 41)] * 2))

    def test_each_service_throttles_in_its_own_words_and_changes_nothing(self):
        self.serve("--trouble", "throttled=1")
        for service, call, code in [
            ("autoscaling", lambda it: it.set_desired_capacity(**WEB, DesiredCapacity=0), "Throttling"),
            ("ec2", lambda it: it.describe_instances(), "RequestLimitExceeded"),
            ("sqs", lambda it: it.receive_message(**self.drain), "RequestThrottled"),
            ("ecs", lambda it: it.list_container_instances(), "ThrottlingException"),
        ]:
            with self.assertRaisesRegex(ClientError, rf"\({code}\)"):
                call(self.client(service, config=ONCE))
        self.assertEqual(self.instance("i-1")["state"], "InService")
