# castoff check: the verb survey, which describes the host.

function Invoke-Survey {
    Open-Directory
    $product = [Microsoft.Win32.Registry]::GetValue('HKEY_LOCAL_MACHINE\SOFTWARE\Microsoft\Windows NT\CurrentVersion', 'ProductName', 'Windows')
    Send-Line "host os $product, build $([Environment]::OSVersion.Version.Build), PowerShell $($PSVersionTable.PSVersion)"
    if ([Diagnostics.Process]::GetCurrentProcess().SessionId -ne 0) {
        Send-Line 'host note this is a desktop session: signing out of it ends jobs, except those started with --detach task or --system'
    }
    $policy = [Microsoft.Win32.Registry]::GetValue('HKEY_LOCAL_MACHINE\SOFTWARE\Policies\Microsoft\Windows\PowerShell', 'ExecutionPolicy', '')
    if ($policy -eq 'AllSigned') { Send-Line 'host note Group Policy lets only signed .ps1 files run; send them with --raw' }
}
