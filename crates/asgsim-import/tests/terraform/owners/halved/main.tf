# Four hooks on two groups, by a sum that no plan shows.

resource "aws_autoscaling_group" "web" {
  count                = 2
  min_size             = 1
  max_size             = 4
  availability_zones   = ["eu-west-1a"]
  launch_configuration = "v1"
}

resource "aws_autoscaling_lifecycle_hook" "step" {
  count                  = 4
  name                   = "step-${count.index}"
  autoscaling_group_name = aws_autoscaling_group.web[floor(count.index / 2)].name
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
}
