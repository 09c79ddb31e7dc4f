"""Stand-ins for /sys and /proc."""


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{content}\n")


def add_card(root, address, identity, driver, files=None, kind="0x030000"):
    folder = root / "sys/bus/pci/devices" / address
    vendor, device = identity.split(":")
    write(folder, {"class": kind, "vendor": f"0x{vendor}", "device": f"0x{device}"} | (files or {}))
    if driver:
        target = root / "sys/bus/pci/drivers" / driver
        target.mkdir(parents=True, exist_ok=True)
        (folder / "driver").symlink_to(target)
    return folder


def add_i915_client(card, number, pid, *, computed, closed=False):
    """As Intel's out-of-tree driver shows one: nanoseconds by class of engine, and no fdinfo."""
    files = {"pid": f"<{pid}>" if closed else pid, "busy/1": 4000, "busy/4": computed}
    write(card / f"drm/card1/clients/{number}", files)
