# Written by envpack. Source this file to use the environment where it now lies; undo: deactivate.

functions -q deactivate; and deactivate
set -l _envpack_root (builtin realpath -- (status filename | string collect) | string collect)
set _envpack_root (string replace -r '/bin/[^/]*$' '' -- $_envpack_root | string collect)
set -g _envpack_names

function deactivate
    for name in $_envpack_names
        set -l old _envpack_old_$name
        if set -q $old
            set -gx $name $$old
            set -e $old
        else
            set -e $name
        end
    end
    set -e _envpack_names
    functions -e deactivate
end

function _envpack_set -a name
    if not contains -- $name $_envpack_names
        set -ga _envpack_names $name
        set -q $name; and set -g _envpack_old_$name $$name
    end
    set -gx $name $argv[2..-1]
end

# Scripts and settings that name the old folder are right only in the relocated view.
function _envpack_use_view --no-scope-shadowing
    set -l view ("$_envpack_root/bin/envpack-unpack" --print-root | string collect)
    and set _envpack_root $view
end

function _envpack_prepend -a folder
    _envpack_set PATH $folder $PATH
end

# VARIABLES

functions -e _envpack_set _envpack_use_view _envpack_prepend
