def describe_fixes(item, root):
    pass
