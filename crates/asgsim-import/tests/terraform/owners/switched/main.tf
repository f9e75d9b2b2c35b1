# Target groups that a variable chooses between, or switches off.

variable "is_blue" { default = true }
variable "is_balanced" { default = false }

resource "aws_lb_target_group" "blue" {
  port                 = 80
  protocol             = "HTTP"
  vpc_id               = "vpc-1"
  deregistration_delay = 5
}

resource "aws_lb_target_group" "green" {
  port                 = 80
  protocol             = "HTTP"
  vpc_id               = "vpc-1"
  deregistration_delay = 600
}

resource "aws_lb_target_group" "spare" {
  port                 = 80
  protocol             = "HTTP"
  vpc_id               = "vpc-1"
  deregistration_delay = 900
}

resource "aws_autoscaling_group" "either" {
  min_size             = 1
  max_size             = 4
  availability_zones   = ["eu-west-1a"]
  launch_configuration = "v1"
  target_group_arns    = [var.is_blue ? aws_lb_target_group.blue.arn : aws_lb_target_group.green.arn]
}

resource "aws_autoscaling_group" "off" {
  min_size             = 1
  max_size             = 4
  availability_zones   = ["eu-west-1a"]
  launch_configuration = "v1"
  target_group_arns    = var.is_balanced ? [aws_lb_target_group.spare.arn] : []
}
