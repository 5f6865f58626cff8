# Runs an installer over WinRM with no connection block, and waits for its exit code.

resource "terraform_data" "install" {
  triggers_replace = [var.hosts, var.edition]

  provisioner "local-exec" {
    working_dir = path.module
    command     = <<-EOT
      castoff run -H "$HOSTS" --wait-for-host 10m --once --wait ../windows/install.ps1 -Edition "$EDITION"
    EOT
    environment = {
      HOSTS            = join(",", var.hosts)
      EDITION          = var.edition
      CASTOFF_PASSWORD = var.password
    }
  }
}
