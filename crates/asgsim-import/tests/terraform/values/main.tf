# Values that a plan does not show as the provider sends them.

resource "terraform_data" "later" { input = 1 }

resource "aws_launch_template" "web" { name = "web" }

resource "aws_lb_target_group" "front" {
  port                 = 80
  protocol             = "HTTP"
  vpc_id               = "vpc-1"
  deregistration_delay = 5
}

resource "aws_autoscaling_group" "late" {
  name                      = "late"
  min_size                  = 1
  max_size                  = 4
  availability_zones        = ["eu-west-1a"]
  launch_configuration      = "v1"
  health_check_grace_period = terraform_data.later.output
  load_balancers            = [terraform_data.later.id]
  target_group_arns         = [aws_lb_target_group.front.arn]

  initial_lifecycle_hook {
    name                 = "drain"
    lifecycle_transition = "autoscaling:EC2_INSTANCE_TERMINATING"
    heartbeat_timeout    = 60
  }
}

resource "aws_autoscaling_lifecycle_hook" "longer" {
  name                   = "drain"
  autoscaling_group_name = aws_autoscaling_group.late.name
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  heartbeat_timeout      = 900
}

resource "aws_autoscaling_schedule" "jittered" {
  scheduled_action_name  = "jittered"
  autoscaling_group_name = aws_autoscaling_group.late.name
  recurrence             = "${terraform_data.later.output} 3 * * *"
  start_time             = "2099-01-01T00:00:00Z"
  min_size               = 1
  max_size               = 4
  desired_capacity       = 2
}

resource "aws_autoscaling_group" "watched" {
  name               = "watched"
  min_size           = 2
  max_size           = 4
  availability_zones = ["eu-west-1a"]

  launch_template {
    name    = aws_launch_template.web.name
    version = aws_launch_template.web.latest_version
  }

  dynamic "traffic_source" {
    for_each = [aws_lb_target_group.front.arn]
    content {
      identifier = traffic_source.value
      type       = "elbv2"
    }
  }

  instance_refresh {
    strategy = "Rolling"
    preferences {
      auto_rollback = true
      alarm_specification { alarms = [aws_cloudwatch_metric_alarm.errors.id] }
    }
  }
}

resource "aws_cloudwatch_metric_alarm" "errors" {
  alarm_name          = "errors"
  namespace           = "Shop"
  metric_name         = "Errors"
  statistic           = "Sum"
  period              = 60
  evaluation_periods  = 1
  comparison_operator = "GreaterThanThreshold"
  threshold           = 5
}
