"""Why does the model say this?"""
