on: push
env:
  IMAGE: registry.example/web
jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - name: Push the image
        shell: bash
        env:
          TOKEN: ${{ secrets.REGISTRY_TOKEN }}
        run: |
          docker login registry.example --username ci --password-stdin <<<"$TOKEN"
          digest=$(docker push "$IMAGE:${{ github.ref_name }}" | grep -o 'sha256:[0-9a-f]*')
          echo "digest=$digest" >>"$GITHUB_OUTPUT"
