# Prints the public types of the assemblies in a folder, and their public members, as surface.ps1 names them.
param([string]$Folder)
$ErrorActionPreference = 'Stop'

$lines = foreach ($path in [IO.Directory]::GetFiles($Folder)) {
    $file = [Reflection.PortableExecutable.PEReader]::new([IO.File]::OpenRead($path))
    $reader = [Reflection.Metadata.PEReaderExtensions]::GetMetadataReader($file)
    foreach ($handle in $reader.TypeDefinitions) {
        $type = $reader.GetTypeDefinition($handle)
        if (([int]$type.Attributes -band 7) -ne 1) { continue }
        $owner = "$($reader.GetString($type.Namespace)).$($reader.GetString($type.Name))" -replace '^System\.|`\d$'
        "type $owner"
        foreach ($member in $type.GetFields()) {
            $field = $reader.GetFieldDefinition($member)
            if (([int]$field.Attributes -band 7) -eq 6) { "property [$owner]::$($reader.GetString($field.Name))" }
        }
        foreach ($member in $type.GetMethods()) {
            $method = $reader.GetMethodDefinition($member)
            if (([int]$method.Attributes -band 7) -ne 6) { continue }
            $name = $reader.GetString($method.Name).Replace('.ctor', 'new')
            # The number of parameters is a signature's second byte, or its third in a generic method.
            $signature = $reader.GetBlobBytes($method.Signature)
            "method [$owner]::$name/$($signature[1 + [int][bool]($signature[0] -band 16)])"
            if ($name.StartsWith('get_')) { "property [$owner]::$($name.Substring(4))" }
        }
    }
}
[Console]::Write($lines -join "`n")
