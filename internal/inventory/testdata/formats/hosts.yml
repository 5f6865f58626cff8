all:
  hosts:
    jump.example.com:
  children:
    unix:
      vars:
        ansible_user: deploy
        ansible_ssh_common_args: -J jump.example.com
      children:
        web:
          hosts:
            web[01:02].example.com:
        db:
          hosts:
            db:
              ansible_host: 192.0.2.10
              ansible_port: 2222
              ansible_user: ops
    windows:
      hosts:
        win.example.com:
          ansible_user: rené
      vars:
        ansible_connection: winrm
        ansible_port: 5985
