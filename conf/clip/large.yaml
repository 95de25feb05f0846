architecture: ViT-L-14-quickgelu  # OpenAI's weights load without "-quickgelu" too, and are silently wrong
repository: timm/vit_large_patch14_clip_224.openai
