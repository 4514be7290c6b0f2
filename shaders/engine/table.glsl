// Template: a stage's table.
uniform sampler2DArray ${name}_entries;
uniform int ${name}_count;
$type ${name}_at(int index) { return $type(fs_entry(${name}_entries, index)); }
