variable "hosts" {
  description = "The machines, by any name. In real use these come from the resources that make them."
  type        = map(object({ address = string, port = optional(number, 22) }))
}

variable "user" {
  description = "The login."
  type        = string
}

variable "key_file" {
  description = "The private key that logs in."
  type        = string
}

variable "role" {
  description = "The argument for bootstrap.sh."
  type        = string
  default     = "web"

  validation {
    condition     = can(regex("^[a-z]+$", var.role))
    error_message = "A role is one word in lower case."
  }
}
