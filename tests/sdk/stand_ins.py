"""Stand-ins for the programs that the guide to handlers starts and the tests do not install: stand_ins.py NAME ARGUMENT..."""

import json
import os
import sys
import urllib.request

import boto3
import jmespath


def complete(notice):
    wait = {key: notice[key] for key in ("AutoScalingGroupName", "LifecycleHookName", "LifecycleActionToken")}
    boto3.client("autoscaling").complete_lifecycle_action(**wait, LifecycleActionResult="CONTINUE")


def lambda_handler(event, context):
    """Completes the hook at once, for an event from EventBridge or from SNS."""
    notice = event.get("detail") or json.loads(event["Records"][0]["Sns"]["Message"])
    if "LifecycleActionToken" in notice:
        complete(notice)


def complete_first(queue, unwrap):
    sqs = boto3.client("sqs")
    while True:
        for message in sqs.receive_message(QueueUrl=queue, WaitTimeSeconds=20).get("Messages", []):
            if "LifecycleActionToken" in (notice := unwrap(json.loads(message["Body"]))):
                return complete(notice)


def node_termination_handler():
    tags = boto3.client("autoscaling").describe_tags()["Tags"]
    assert "aws-node-termination-handler/managed" in [tag["Key"] for tag in tags]
    complete_first(os.environ["QUEUE_URL"], lambda event: event["detail"])


def lifecycled(*words):
    sqs, topic = boto3.client("sqs"), words[words.index("--sns-topic") + 1]
    queue = sqs.create_queue(QueueName="lifecycled")["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    boto3.client("sns").subscribe(TopicArn=topic, Protocol="sqs", Endpoint=arn)
    complete_first(queue, lambda envelope: json.loads(envelope["Message"]))


def aws(option, endpoint, service, command, *words):
    assert option == "--endpoint-url" and endpoint.startswith("http://127.0.0.1:")
    flags = {name.title().replace("-", ""): int(value) if value.isdigit() else value for name, value in zip(words[::2], words[1::2])}
    query, _ = flags.pop("Query", None), flags.pop("Output", None)
    answer = getattr(boto3.client(service, endpoint_url=endpoint), command.replace("-", "_"))(**flags)
    if query:
        print(*jmespath.search(query, answer), sep="\t")


def curl(option, method, url):
    assert option == "-X" and url.startswith("http://127.0.0.1:")
    urllib.request.urlopen(urllib.request.Request(url, method=method), timeout=30).close()


PROGRAMS = {"aws": aws, "curl": curl, "lifecycled": lifecycled, "node-termination-handler": node_termination_handler}

if __name__ == "__main__":
    PROGRAMS[sys.argv[1]](*sys.argv[2:])
