# Lists from local values, with one target group and no classic balancer for them to hold.

locals {
  targets = [aws_lb_target_group.front.arn]
  classic = []
}

resource "aws_lb_target_group" "front" {
  port                 = 80
  protocol             = "HTTP"
  vpc_id               = "vpc-1"
  deregistration_delay = 5
}

resource "aws_autoscaling_group" "web" {
  min_size             = 1
  max_size             = 4
  availability_zones   = ["eu-west-1a"]
  launch_configuration = "v1"
  target_group_arns    = local.targets
  load_balancers       = local.classic
}
