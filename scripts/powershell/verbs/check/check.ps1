# castoff check: the verb survey, which describes the host.

# Get-ScriptPolicy returns the execution policy that overrides Bypass, or nothing. The machine's comes before the user's.
function Get-ScriptPolicy {
    foreach ($hive in 'HKEY_LOCAL_MACHINE', 'HKEY_CURRENT_USER') {
        $path = "$hive\SOFTWARE\Policies\Microsoft\Windows\PowerShell"
        $enabled = [string][Microsoft.Win32.Registry]::GetValue($path, 'EnableScripts', '')
        if ($enabled -eq '0') { return 'Restricted' }
        if ($enabled -eq '1' -and ($policy = [Microsoft.Win32.Registry]::GetValue($path, 'ExecutionPolicy', ''))) { return $policy }
    }
    return ''
}

function Invoke-Survey {
    Open-Directory
    $product = [Microsoft.Win32.Registry]::GetValue('HKEY_LOCAL_MACHINE\SOFTWARE\Microsoft\Windows NT\CurrentVersion', 'ProductName', 'Windows')
    Send-Line "host os $product, build $([Environment]::OSVersion.Version.Build), PowerShell $($PSVersionTable.PSVersion)"
    if ([Diagnostics.Process]::GetCurrentProcess().SessionId -ne 0) {
        Send-Line 'host note this is a desktop session: signing out of it ends jobs, except those started with --detach task or --system'
    }
    $policy = Get-ScriptPolicy
    if ($policy -eq 'AllSigned') { Send-Line 'host note Group Policy lets only signed .ps1 files run; send them with --raw' }
    if ($policy -eq 'Restricted') { Send-Line 'host note Group Policy lets no .ps1 file run; -c lines, batch files and programs still do' }
}
