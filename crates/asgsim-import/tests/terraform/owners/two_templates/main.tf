# A dynamic block that names one of two templates, of which one asks for Spot.

resource "aws_launch_template" "steady" {}

resource "aws_launch_template" "cheap" {
  instance_market_options { market_type = "spot" }
}

resource "aws_autoscaling_group" "web" {
  min_size           = 1
  max_size           = 4
  availability_zones = ["eu-west-1a"]

  dynamic "launch_template" {
    for_each = [aws_launch_template.cheap]
    content { id = launch_template.value.id }
  }
}
