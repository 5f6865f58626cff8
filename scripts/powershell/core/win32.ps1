# The Win32 functions that .NET lacks, bound through Reflection.Emit: Add-Type
# would run the C# compiler. Structures are passed as byte arrays.

$Win32State = @{ Api = $null }

function Get-Win32 {
    if ($Win32State.Api) { return $Win32State.Api }
    $p = [IntPtr]; $i = [int]; $b = [bool]; $s = [string]; $a = [byte[]]; $l = [long]
    $functions = @(
        @('advapi32', 'RegFlushKey', $i, @($p)),
        @('iphlpapi', 'GetExtendedTcpTable', $i, @($a, $a, $b, $i, $i, $i)),
        @('kernel32', 'AssignProcessToJobObject', $b, @($p, $p)),
        @('kernel32', 'CloseHandle', $b, @($p)),
        @('kernel32', 'CreateDirectoryW', $b, @($s, $a)),
        @('kernel32', 'CreateFileW', $p, @($s, $i, $i, $a, $i, $i, $p)),
        @('kernel32', 'CreateJobObjectW', $p, @($a, $s)),
        @('kernel32', 'CreateProcessW', $b, @($s, [Text.StringBuilder], $p, $p, $b, $i, $p, $s, $a, $a)),
        @('kernel32', 'DuplicateHandle', $b, @($p, $p, $p, $a, $i, $b, $i)),
        @('kernel32', 'FindFirstVolumeW', $p, @([Text.StringBuilder], $i)),
        @('kernel32', 'FindNextVolumeW', $b, @($p, [Text.StringBuilder], $i)),
        @('kernel32', 'FindVolumeClose', $b, @($p)),
        @('kernel32', 'FlushFileBuffers', $b, @($p)),
        @('kernel32', 'GenerateConsoleCtrlEvent', $b, @($i, $i)),
        @('kernel32', 'GetDriveTypeW', $i, @($s)),
        @('kernel32', 'GetExitCodeProcess', $b, @($p, $a)),
        @('kernel32', 'GetFileInformationByHandle', $b, @($p, $a)),
        @('kernel32', 'GetOEMCP', $i, @()),
        @('kernel32', 'GetStdHandle', $p, @($i)),
        @('kernel32', 'IsProcessInJob', $b, @($p, $p, $a)),
        @('kernel32', 'OpenJobObjectW', $p, @($i, $b, $s)),
        @('kernel32', 'OpenProcess', $p, @($i, $b, $i)),
        @('kernel32', 'PeekNamedPipe', $b, @($p, $p, $i, $p, $a, $p)),
        @('kernel32', 'QueryInformationJobObject', $b, @($p, $i, $a, $i, $p)),
        @('kernel32', 'ResumeThread', $i, @($p)),
        @('kernel32', 'SetConsoleCtrlHandler', $b, @($p, $b)),
        @('kernel32', 'SetConsoleOutputCP', $b, @($i)),
        @('kernel32', 'SetEnvironmentVariableW', $b, @($s, $s)),
        @('kernel32', 'SetFilePointerEx', $b, @($p, $l, $p, $i)),
        @('kernel32', 'TerminateJobObject', $b, @($p, $i)),
        @('kernel32', 'TerminateProcess', $b, @($p, $i)),
        @('kernel32', 'WaitForSingleObject', $i, @($p, $i)),
        @('kernel32', 'WriteFile', $b, @($p, $a, $i, $a, $p)),
        @('ntdll', 'NtQuerySystemInformation', $i, @($i, $a, $i, $p)),
        @('user32', 'GetSystemMetrics', $i, @($i)),
        @('userenv', 'LoadUserProfileW', $b, @($p, $a)),
        @('userenv', 'UnloadUserProfile', $b, @($p, $p))
    )
    $assembly = [Reflection.Emit.AssemblyBuilder]::DefineDynamicAssembly([Reflection.AssemblyName]::new('Castoff'), 'Run')
    $type = $assembly.DefineDynamicModule('Castoff').DefineType('CastoffWin32', 'Public')
    $lastError = $type.DefineField('LastError', $i, 'Public, Static')
    $getError = [Runtime.InteropServices.Marshal].GetMethod('GetLastWin32Error')
    $import = [Runtime.InteropServices.DllImportAttribute]
    $constructor = $import.GetConstructors()[0]
    [Reflection.FieldInfo[]]$fields = $import.GetField('EntryPoint'), $import.GetField('SetLastError'), $import.GetField('CharSet')
    foreach ($function in $functions) {
        $library, $name, $result, [Type[]]$parameters = $function
        $native = $type.DefineMethod("Native$name", [Reflection.MethodAttributes]'Private, Static, PinvokeImpl', $result, $parameters)
        $values = $name, $true, [Runtime.InteropServices.CharSet]::Unicode
        $native.SetCustomAttribute([Reflection.Emit.CustomAttributeBuilder]::new($constructor, @("$library.dll"), $fields, $values))
        # The error is saved at once, as PowerShell's own work may overwrite it.
        $code = $type.DefineMethod($name, [Reflection.MethodAttributes]'Public, Static', $result, $parameters).GetILGenerator()
        for ($n = 0; $n -lt $parameters.Length; $n++) { $code.Emit([Reflection.Emit.OpCodes]::Ldarg, [int16]$n) }
        foreach ($method in $native, $getError) { $code.EmitCall([Reflection.Emit.OpCodes]::Call, $method, $null) }
        $code.Emit([Reflection.Emit.OpCodes]::Stsfld, $lastError)
        $code.Emit([Reflection.Emit.OpCodes]::Ret)
    }
    $Win32State.Api = $type.CreateType()
    return $Win32State.Api
}

function Get-Win32Error {
    $code = (Get-Win32)::LastError
    $text = [ComponentModel.Win32Exception]::new($code).Message.Trim().TrimEnd('.')
    if (225, 226 -contains $code) { $text = $Blocked }
    return "$text (error $code)"
}

function Read-Pointer([byte[]]$Bytes, [int]$Offset) {
    if ([IntPtr]::Size -eq 8) { return [IntPtr][BitConverter]::ToInt64($Bytes, $Offset) }
    return [IntPtr][BitConverter]::ToInt32($Bytes, $Offset)
}

function Write-Pointer([byte[]]$Bytes, [int]$Offset, [IntPtr]$Value) {
    [Buffer]::BlockCopy([BitConverter]::GetBytes($Value.ToInt64()), 0, $Bytes, $Offset, [IntPtr]::Size)
}

# SECURITY_ATTRIBUTES for an object with these permissions, or without any for a handle that is inherited.
function New-Security([string]$Sddl) {
    $attributes = [byte[]]::new(3 * [IntPtr]::Size)
    $attributes[0] = $attributes.Length
    if ($Sddl) {
        $descriptor = [Security.AccessControl.RawSecurityDescriptor]::new($Sddl)
        $bytes = [byte[]]::new($descriptor.BinaryLength)
        $descriptor.GetBinaryForm($bytes, 0)
        $memory = [Runtime.InteropServices.Marshal]::AllocHGlobal($bytes.Length)
        [Runtime.InteropServices.Marshal]::Copy($bytes, 0, $memory, $bytes.Length)
        Write-Pointer $attributes ([IntPtr]::Size) $memory
    } else {
        $attributes[2 * [IntPtr]::Size] = 1
    }
    return , $attributes
}

# Get-PrivateSddl lets in only the login, SYSTEM and administrators.
function Get-PrivateSddl([string]$Login) { return "D:P(A;OICI;GA;;;$Login)(A;OICI;GA;;;SY)(A;OICI;GA;;;BA)" }
