"""The least that a handler on a queue does, without an SDK, so that a benchmark times the server."""

import json
import os
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

server = HTTPConnection(urlsplit(os.environ["AWS_ENDPOINT_URL"]).netloc)


def post(body, headers={}):
    server.request("POST", "/", body.encode(), headers)
    answer = server.getresponse()
    assert answer.status == 200, answer.read()
    return answer.read()


def sqs(action, **members):
    return json.loads(post(json.dumps({"QueueUrl": os.environ["QUEUE_URL"], **members}), {"X-Amz-Target": f"AmazonSQS.{action}"}))


while True:
    for message in sqs("ReceiveMessage", MaxNumberOfMessages=10, WaitTimeSeconds=20).get("Messages", []):
        notice = json.loads(message["Body"])
        if "LifecycleActionToken" in notice:
            post(urlencode({"Version": "2016-11-15", "Action": "DescribeInstances", "InstanceId.1": notice["EC2InstanceId"]}))
            wait = {key: notice[key] for key in ("AutoScalingGroupName", "LifecycleHookName", "LifecycleActionToken")}
            post(urlencode({"Action": "CompleteLifecycleAction", "LifecycleActionResult": "CONTINUE", **wait}))
        sqs("DeleteMessage", ReceiptHandle=message["ReceiptHandle"])
