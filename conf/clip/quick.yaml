architecture: ViT-B-32-quickgelu
repository: timm/vit_base_patch32_clip_224.openai
