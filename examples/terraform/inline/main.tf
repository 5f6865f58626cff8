# Uploads castoff, and starts a job with it as the last inline line.
# Put a castoff that is built for the hosts in this folder first.

resource "terraform_data" "bootstrap" {
  for_each = var.hosts

  connection {
    host        = each.value.address
    port        = each.value.port
    user        = var.user
    private_key = file(var.key_file)
    # The default is in /tmp, where other users can read it and noexec can stop it.
    script_path = "./terraform_%RAND%.sh"
  }

  provisioner "file" {
    source      = "${path.module}/castoff"
    destination = "castoff"
  }

  provisioner "file" {
    source      = "${path.module}/../bootstrap.sh"
    destination = "bootstrap.sh"
  }

  provisioner "remote-exec" {
    inline = [
      "chmod +x castoff",
      "./castoff run --local --once --ready 'log:settings accepted' bootstrap.sh ${var.role}",
    ]
  }
}
