# Runs a launcher in an image build. docs/terraform.md has the commands.

variable "host" { type = string }
variable "port" { default = 22 }
variable "user" { type = string }
variable "key_file" { type = string }

# This builder only connects to a machine that exists. Put your cloud's in its place.
source "null" "image" {
  ssh_host             = var.host
  ssh_port             = var.port
  ssh_username         = var.user
  ssh_private_key_file = var.key_file
}

build {
  sources = ["source.null.image"]

  provisioner "shell" {
    script = "launch.sh"
  }
  provisioner "shell" {
    inline = ["rm -rf ~/.castoff"]
  }
}
