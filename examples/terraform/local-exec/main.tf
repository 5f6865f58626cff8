# Lets castoff make the connections: one call starts the job on every host.
# Values travel in the environment, so the shell never reads one as code.

resource "terraform_data" "bootstrap" {
  triggers_replace = var.hosts

  provisioner "local-exec" {
    working_dir = path.module
    command     = <<-EOT
      castoff run -H "$HOSTS" --key "$KEY_FILE" --wait-for-host 5m --once \
        -e JOIN_TOKEN --ready 'log:settings accepted' ../bootstrap.sh "$ROLE"
    EOT
    environment = {
      HOSTS      = join(",", var.hosts)
      KEY_FILE   = abspath(var.key_file)
      ROLE       = var.role
      JOIN_TOKEN = var.join_token
    }
  }
}

output "hosts" {
  value = var.hosts
}
