# Alarms made from a local value, with two policies that each could invoke.

locals {
  group = aws_autoscaling_group.web.name
  alarms = {
    hot  = { when = "GreaterThanThreshold", limit = 70, actions = [aws_autoscaling_policy.up.arn] }
    cold = { when = "LessThanThreshold", limit = 20, actions = [aws_autoscaling_policy.down.arn] }
  }
}

resource "aws_autoscaling_group" "web" {
  min_size             = 1
  max_size             = 4
  availability_zones   = ["eu-west-1a"]
  launch_configuration = "v1"
}

resource "aws_autoscaling_policy" "up" {
  name                   = "up"
  autoscaling_group_name = aws_autoscaling_group.web.name
  adjustment_type        = "ChangeInCapacity"
  scaling_adjustment     = 1
}

resource "aws_autoscaling_policy" "down" {
  name                   = "down"
  autoscaling_group_name = aws_autoscaling_group.web.name
  adjustment_type        = "ChangeInCapacity"
  scaling_adjustment     = -1
}

resource "aws_cloudwatch_metric_alarm" "cpu" {
  for_each            = local.alarms
  alarm_name          = each.key
  namespace           = "AWS/EC2"
  metric_name         = "CPUUtilization"
  statistic           = "Average"
  period              = 60
  evaluation_periods  = 2
  comparison_operator = each.value.when
  threshold           = each.value.limit
  alarm_actions       = each.value.actions
  dimensions          = { AutoScalingGroupName = local.group }
}
