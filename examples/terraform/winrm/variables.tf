variable "hosts" {
  description = "The machines as castoff's -H takes them, such as winrm://Administrator@192.0.2.20."
  type        = list(string)
}

variable "password" {
  description = "The login's password."
  type        = string
  sensitive   = true
}

variable "edition" {
  description = "The argument for install.ps1."
  type        = string
  default     = "standard"
}
