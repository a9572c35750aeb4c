# Process 1 of a command's namespaces. Arguments: USER GROUP CWD ONLY [ACTION PATH]... -- PROGRAM...
# ONLY is empty, or the one folder that stays in view beside the system's programs.
# If any mount fails, the program does not run.
set -e
callers_path=$PATH
PATH=/usr/sbin:/usr/bin:/sbin:/bin
user=$1 group=$2 cwd=$3 only=$4
shift 4

# A /dev with no disks, through which root could read a locked file. The old one stays the working directory.
cd /dev
mount -n -t tmpfs -o mode=755 tmpfs /dev
for device in null zero full random urandom tty; do
    : >"/dev/$device"
    mount -n --no-canonicalize --bind "./$device" "/dev/$device"
done
mkdir /dev/pts /dev/shm
mount -n -t devpts -o newinstance,ptmxmode=0666 devpts /dev/pts
cp -P ./fd ./stdin ./stdout ./stderr /dev 2>/dev/null || true
ln -s pts/ptmx /dev

# Root owns these in any namespace, and could have the kernel start a program outside.
if [ "$user" = 0 ]; then
    for path in /proc/sys /proc/sysrq-trigger; do
        [ ! -e "$path" ] || { mount -n --bind "$path" "$path" && mount -n -o remount,bind,ro "$path"; }
    done
fi

if [ -n "$only" ]; then
    mount -n -t tmpfs -o mode=755 tmpfs /sys # any folder would do to build the new root on
    cd /sys
    mkdir -p dev proc tmp etc ".$only"
    for path in /usr /bin /sbin /lib /lib64 /etc/alternatives /etc/passwd /etc/group; do
        if [ -d "$path" ] && [ ! -L "$path" ]; then
            mkdir -p ".$path"
            mount -n --rbind "$path" ".$path"
            mount -n -o remount,bind,ro "/sys$path"
        elif [ -e "$path" ]; then
            cp -P "$path" ".$path"
        fi
    done
    for path in /dev /proc "$only"; do mount -n --rbind "$path" ".$path"; done
    pivot_root . .
    umount -n --no-canonicalize -l .
    cd /
fi

while [ "$1" != -- ]; do
    case $1 in
    pin) mount -n --rbind "$2" "$2" ;;
    freeze) mount -n --rbind "$2" "$2"; mount -n -o remount,bind,ro "$2" ;;
    spare) mount -n --rbind "$2" "$2"; mount -n -o remount,bind,rw "$2" 2>/dev/null || true ;;
    cover-folder) mount -n -t tmpfs -o ro tmpfs "$2" ;;
    cover-file) mount -n --bind /dev/null "$2" ;;
    esac
    shift 2
done
shift
cd "$cwd"

# From a user namespace of its own, the program can undo none of these mounts.
unshare --map-user="$user" --map-group="$group" --keep-caps \
    setpriv --no-new-privs --bounding-set=-all --inh-caps=-all --ambient-caps=-all env PATH="$callers_path" "$@"
exit
