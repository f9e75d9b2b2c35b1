"""A drain handler. It reads a hook's queue, and keeps each terminating instance for as long as that is busy."""

import json
import os
import urllib.error
import urllib.request

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

QUEUE_URL = os.environ["QUEUE_URL"]
# A message that is not deleted comes again after so long, and the instance is then looked at again.
CHECK_SECONDS = int(os.environ.get("CHECK_SECONDS", 60))

# With fewer attempts, a run of throttled calls would end the handler.
RETRIES = Config(retries={"mode": "standard", "max_attempts": 10})
autoscaling, sqs = boto3.client("autoscaling", config=RETRIES), boto3.client("sqs", config=RETRIES)


def is_busy(instance):
    """Yours would ask the application. This one asks the simulator."""
    try:
        with urllib.request.urlopen(f"{os.environ['AWS_ENDPOINT_URL']}/instances/{instance}") as answer:
            return json.load(answer)["work_in_flight"] > 0
    except urllib.error.HTTPError as error:
        if error.code == 404:
            return False
        raise


def handle(notice):
    """Says whether the message is done with."""
    if notice.get("LifecycleTransition") != "autoscaling:EC2_INSTANCE_TERMINATING":
        return True
    wait = {key: notice[key] for key in ("AutoScalingGroupName", "LifecycleHookName", "LifecycleActionToken")}
    try:
        if is_busy(notice["EC2InstanceId"]):
            autoscaling.record_lifecycle_action_heartbeat(**wait)
            return False
        autoscaling.complete_lifecycle_action(**wait, LifecycleActionResult="CONTINUE")
    except ClientError as error:
        # The message came twice, or came late, and its wait is over.
        if "No active Lifecycle Action" not in str(error):
            raise
    return True


while True:
    received = sqs.receive_message(QueueUrl=QUEUE_URL, WaitTimeSeconds=20, VisibilityTimeout=CHECK_SECONDS)
    for message in received.get("Messages", []):
        if handle(json.loads(message["Body"])):
            sqs.delete_message(QueueUrl=QUEUE_URL, ReceiptHandle=message["ReceiptHandle"])
