# Parts whose counts or keys pair up with those of the groups.

locals {
  timeouts = { blue = 60, green = 90 }
}

resource "aws_lb_target_group" "counted" {
  count                = 2
  port                 = 80
  protocol             = "HTTP"
  vpc_id               = "vpc-1"
  deregistration_delay = [10, 600][count.index]
}

resource "aws_autoscaling_group" "counted" {
  count                = 2
  min_size             = 1
  max_size             = 4
  availability_zones   = ["eu-west-1a"]
  launch_configuration = "v1"
  target_group_arns    = [aws_lb_target_group.counted[count.index].arn]
}

resource "aws_autoscaling_lifecycle_hook" "counted" {
  count                  = 2
  name                   = "drain"
  autoscaling_group_name = aws_autoscaling_group.counted[count.index].name
  heartbeat_timeout      = [100, 200][count.index]
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
}

resource "aws_autoscaling_group" "keyed" {
  for_each             = local.timeouts
  min_size             = 1
  max_size             = 4
  availability_zones   = ["eu-west-1a"]
  launch_configuration = "v1"
}

resource "aws_autoscaling_lifecycle_hook" "keyed" {
  for_each               = aws_autoscaling_group.keyed
  name                   = "drain"
  autoscaling_group_name = each.value.name
  heartbeat_timeout      = local.timeouts[each.key]
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
}

resource "aws_autoscaling_lifecycle_hook" "crossed" {
  for_each               = { blue = "green", green = "blue" }
  name                   = "for-${each.value}"
  autoscaling_group_name = aws_autoscaling_group.keyed[each.value].name
  heartbeat_timeout      = 30
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
}
