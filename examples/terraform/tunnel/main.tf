# Opens a tunnel as root, uses it, and closes it. sudo must need no password.

resource "terraform_data" "open" {
  provisioner "local-exec" {
    working_dir = path.module
    command     = <<-EOT
      castoff run --local -n tunnel --ready "port:$PORT" --exec \
        sudo bash -c './wrapper.sh "$@"' bash "$CONFIG" "$BASTION" "$PORT" "$TARGET"
    EOT
    environment = {
      CONFIG  = abspath(var.ssh_config)
      BASTION = var.bastion
      PORT    = var.local_port
      TARGET  = var.target
    }
  }
}

resource "terraform_data" "use" {
  depends_on = [terraform_data.open]

  provisioner "local-exec" {
    command = "curl -fsS http://127.0.0.1:${var.local_port}/health"
  }
}

resource "terraform_data" "close" {
  depends_on = [terraform_data.use]

  provisioner "local-exec" {
    command = "castoff stop --local --sudo tunnel"
  }
}
